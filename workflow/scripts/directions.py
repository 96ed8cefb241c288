"""How well each direction agrees between halves of a cohort."""

from fmridx.features.directions import direction_agreement
from fmridx.features.store import load_series, save_array
from fmridx.features.two_step.estimator import TwoStep
from job import Job, execute


def main(job: Job) -> None:
    series, model = load_series(job.input.series).series, TwoStep(**job.params.settings)
    save_array(job.output[0], direction_agreement(model, series, job.params.splits, job.params.seed))


if __name__ == "__main__":
    execute(main)
