"""A cohort's participants table, region coverage and motion check."""

import pandas as pd

from fmridx.cohort.quality import motion_dependence, region_coverage
from fmridx.cohort.tables import read_regions, read_subjects
from fmridx.features.store import load_series
from fmridx.files import write_json, write_table
from fmridx.scores.participants import participants_table
from job import Job, execute


def main(job: Job) -> None:
    subjects, series = read_subjects(job.input.subjects), load_series(*job.input.series).series
    write_table(job.output.participants, participants_table(subjects, job.params.covariates, job.params.describe))
    coverage = region_coverage(series, read_regions(job.input.regions)) if series else pd.DataFrame({"name": []})
    write_table(job.output.coverage, coverage)
    write_json(
        job.output.motion, motion_dependence(series, subjects["motion"]) if series and "motion" in subjects else {}
    )


if __name__ == "__main__":
    execute(main)
