"""One analysis's permutation test and leakage audit."""

from fmridx.files import read_table, write_json
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.permutations import SELECTORS, holdout_test, leakage_audit, permutation_test
from job import Job, execute


def main(job: Job) -> None:
    analysis, parts, settings = job.params.task
    classifier, settings = analysis["classifier"], settings | job.params.test
    data = load_dataset(analysis, parts[:1], dict(job.input.items()), settings)
    result = leakage_audit(data, classifier, settings) if classifier in SELECTORS else {}
    if job.input.predictions and settings["permutations"]:
        result |= holdout_test(read_table(job.input.predictions[0]).dropna(subset="label"), settings)
    elif settings["permutations"]:
        result |= permutation_test(data, classifier, settings)
    write_json(job.output[0], result)


if __name__ == "__main__":
    execute(main)
