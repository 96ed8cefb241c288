"""The scores of the chosen analyses, overall and by site."""

import sys

from fmridx.files import write_table
from fmridx.scores.results import load_results
from fmridx.scores.tables import accuracy_table, regression_table, site_table
from job import Job, execute


def main(job: Job) -> None:
    results = load_results(job.params.tasks)
    write_table(job.output.accuracy, accuracy_table(results))
    write_table(job.output.regression, regression_table(results))
    write_table(job.output.sites, site_table(results))
    for warning in sorted({f"Cohort {result.task.cohort}: {result.note}" for result in results if result.note}):
        print(warning, file=sys.stderr)


if __name__ == "__main__":
    execute(main)
