# What holds for every rule: no stale result, no lost file, and the verdicts at the end. Include this after the rules.

from snakemake.common import NOTHING_TO_BE_DONE_MSG

from fmridx.runner.freshness import keep_fresh
from fmridx.runner.housekeeping import Housekeeper
from fmridx.runner.messages import ending, refuse_demo_over_a_study
from fmridx.sources.watching import cohort_files
from fmridx.study.config import is_demo
from fmridx.study.user_files import named_files

if workflow.is_main_process:  # and not a job on a cluster
    if is_demo(config, STUDY):
        refuse_demo_over_a_study(STUDY["cohorts"])
    NAMED_FILES = named_files(STUDY)
    HOUSEKEEPER = Housekeeper(
        workflow,
        inputs=set().union(*NAMED_FILES.values(), *map(cohort_files, STUDY["cohorts"].values())),
    )
    HOUSEKEEPER.refuse_inputs_in_the_way(STUDY["cohorts"])
    keep_fresh(workflow, NAMED_FILES, STUDY["cohorts"])


def end_run():
    HOUSEKEEPER.tidy()
    logger.info(ending(), extra={"ending": True})


def end_idle_run(record):
    """A log filter, because Snakemake calls no hook when it has nothing to do."""
    if record.msg is NOTHING_TO_BE_DONE_MSG and workflow.is_main_process and not workflow.dryrun:
        end_run()
    return True


logger.addFilter(end_idle_run)


onstart:
    HOUSEKEEPER.save_users_files()


onsuccess:
    end_run()


onerror:
    HOUSEKEEPER.tidy()
