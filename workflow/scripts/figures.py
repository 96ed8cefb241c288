"""A cohort's figures of its scores."""

from pathlib import Path

from fmridx.presentation.cohort_figures import cohort_figures
from fmridx.presentation.report.stored import Cohort
from fmridx.presentation.style import save
from job import Job, execute


def main(job: Job) -> None:
    folder, cohort = Path(job.output[0]), Cohort.of(job.wildcards.cohort, job.params.tasks, [])
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in cohort_figures(cohort, job.params.sites):
        save(figure, folder / name, cohort.simulated)


if __name__ == "__main__":
    execute(main)
