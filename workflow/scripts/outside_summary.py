"""How a frozen model did on this cohort, in a file without subjects that can be sent back."""

from fmridx.files import read_json, write_json
from fmridx.frozen.outside import outside_summary
from fmridx.scores.results import load_result
from fmridx.scores.verdict import Verdict
from job import Job, execute


def main(job: Job) -> None:
    result = load_result(job.params.task)
    denoising = [entry["text"] for entry in read_json(job.input.acquisition)["denoising"]]
    write_json(job.output[0], outside_summary(result, denoising, Verdict.on(result, job.input.trust)))


if __name__ == "__main__":
    execute(main)
