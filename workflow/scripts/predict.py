"""Run one analysis on one cohort."""

from fmridx.files import write_table
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.evaluate import evaluate
from job import Job, execute


def main(job: Job) -> None:
    analysis, parts, settings = job.params.task
    data = load_dataset(analysis, parts, dict(job.input.items()), settings)
    predictions, selections = evaluate(data, analysis["classifier"], analysis["protocol"], settings)
    write_table(job.output.predictions, predictions)
    write_table(job.output.selections, selections)


if __name__ == "__main__":
    execute(main)
