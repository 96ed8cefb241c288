"""The report."""

from fmridx.files import write_text
from fmridx.presentation.report.page import render
from fmridx.presentation.report.stored import Cohort, Study
from job import Job, execute


def main(job: Job) -> None:
    given = job.params
    cohorts = [Cohort.of(name, given.tasks, job.input.biomarkers) for name in given.cohorts]
    write_text(job.output[0], render(Study(given.config, cohorts, given.skipped), job.input.papers, given.code))


if __name__ == "__main__":
    execute(main)
