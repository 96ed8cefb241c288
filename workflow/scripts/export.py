"""A cohort's causal features, for other tools."""

from pathlib import Path

from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.store import load_by_subject
from fmridx.presentation.exports import export
from job import Job, execute


def main(job: Job) -> None:
    subjects, regions = read_subjects(job.input.subjects), read_regions(job.input.regions)
    export(Path(job.output[0]), subjects, regions["name"].tolist(), load_by_subject(job.input.causal))


if __name__ == "__main__":
    execute(main)
