"""Each subject's one-step estimates of the influences, and the evidence for their directions."""

import numpy as np

from fmridx.features.directions import judge_directions
from fmridx.features.store import load_series, save_arrays
from fmridx.features.two_step.one_step import influence_estimates
from job import Job, execute


def main(job: Job) -> None:
    series = load_series(job.input.series).series
    estimates = influence_estimates(series, np.load(job.input.model)["graph"])
    directions = judge_directions(series, estimates, job.params.splits, job.params.seed)
    save_arrays(job.output[0], estimates._asdict() | directions._asdict())


if __name__ == "__main__":
    execute(main)
