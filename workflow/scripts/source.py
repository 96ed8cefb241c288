"""List a cohort's subjects, and download or simulate their files."""

from pathlib import Path

from fmridx.limits import check_cohort
from fmridx.sources.catalog import collect
from job import Job, execute


def main(job: Job) -> None:
    name, settings, path = job.wildcards.cohort, job.params, Path(job.output[0])
    listing = collect(name, settings.cohort, settings.study, path.with_suffix(""), settings.regions, settings.scans)
    check_cohort(name, len(listing.subjects))
    listing.save(path)


if __name__ == "__main__":
    execute(main)
