"""The two-step paper's Tables 1 to 3."""

from pathlib import Path

from fmridx.files import read_table
from fmridx.presentation.two_step_tables import accuracy_tables
from job import Job, execute


def main(job: Job) -> None:
    accuracy_tables(Path(job.output[0]).parent, read_table(job.input[0]), job.params.sites, job.params.origin)


if __name__ == "__main__":
    execute(main)
