"""Check a cohort, and write its subject table."""

from functools import partial
from pathlib import Path

from fmridx.cohort.build import build_cohort, pool_cohorts
from fmridx.cohort.sizes import refuse_oversized
from fmridx.limits import check_cohort
from fmridx.sources.listing import Listing
from fmridx.study.demands import unmet
from fmridx.study.facts import read_facts
from job import Job, execute


def main(job: Job) -> None:
    name, cohort, study = job.wildcards.cohort, job.params.cohort, job.params.study
    checks = partial(unmet, name, protocols=job.params.protocols, covariates=study["covariates"])
    if cohort["source"] == "pooled":
        pool_cohorts(name, cohort, study, Path(), checks)
    else:
        listing = Listing.load(job.input[0])
        refuse_oversized(name, listing, cohort["mask"], job.params.embedded)
        build_cohort(name, listing, cohort, study, Path(), checks)

    facts = read_facts(name)
    check_cohort(name, facts.subjects, facts.n_regions, facts.samples)


if __name__ == "__main__":
    execute(main)
