"""Gather the region series of a set of scans into one file."""

from fmridx.cohort.scans import set_series
from fmridx.features.store import save_series
from job import Job, execute


def main(job: Job) -> None:
    save_series(job.output[0], set_series(job.input[0]))


if __name__ == "__main__":
    execute(main)
