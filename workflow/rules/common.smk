# The config, the plan, and what every rule asks for.

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.iocontainers import Wildcards

SCRIPTS = Path(str(workflow.current_basedir)).resolve().parent / "scripts"
# This workflow's own library comes before any other installed copy, here and in the jobs.
sys.path.insert(0, str(SCRIPTS))
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SCRIPTS), os.getenv("PYTHONPATH")])))

from fmridx.errors import InputError
from fmridx.sources.catalog import watched
from fmridx.study import layout
from fmridx.study.analyses import CAUSAL_FEATURES, SPLIT_PROTOCOLS
from fmridx.study.code import fingerprint
from fmridx.study.config import input_settings, study_config
from fmridx.study.demands import demands
from fmridx.study.facts import manifest, read_facts
from fmridx.study.plan import all_analyses, method_settings, plan, uses_regions
from fmridx.study.resources import needs


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        raise WorkflowError(str(error)) from None


with plain_errors():
    STUDY = study_config(config, workflow.overwrite_configfiles)
COHORTS = STUDY["cohorts"]
ANALYSES = all_analyses(STUDY)
MANIFESTS = [manifest(cohort) for cohort in COHORTS]
PUBLISHED = {name: cohort["published"] for name, cohort in COHORTS.items()}
TWO_STEP = {key: value for key, value in STUDY["two_step"].items() if key != "transfer"}
ENVIRONMENT = str(SCRIPTS.parents[1] / "envs" / "fmridx.yaml")


wildcard_constraints:
    cohort="[^/]+",
    analysis="[^/]+",
    method="pca|original",
    scans="[0-9a-f]{16}",
    scan="[0-9a-f]{16}",
    fitted="[0-9a-f]{16}",
    mask="[0-9a-f]{16}",


def code(script, *loaded_by_name):
    return fingerprint(SCRIPTS / f"{script}.py", *loaded_by_name)


def facts(cohort):
    """Waits for every cohort's checks, so that no heavy job starts before they all pass."""
    for name in COHORTS:
        checkpoints.cohort.get(cohort=name)
    return read_facts(cohort)


def runs(added=False):
    with plain_errors():
        planned = plan(STUDY, {cohort: facts(cohort) for cohort in COHORTS})
    return [run for run in planned if added or not run.added]


def job_needs(rulename, wildcards):
    named, analysis = set(wildcards), ANALYSES.get(wildcards.get("analysis"))
    known = {
        cohort: read_facts(cohort) for cohort in COHORTS if rulename != "cohort" and os.path.exists(manifest(cohort))
    }
    if "cohort" in wildcards.keys():
        read = [known[name] for name in (wildcards.cohort, analysis and analysis["train"]) if name in known]
    elif named:
        read = [f for f in known.values() if named & {*f.sets.values(), *f.series.values(), *f.masks.values()}]
    else:
        read = list(known.values())
    return needs(rulename, STUDY, read, analysis)


def threads_needed(wildcards, rulename):
    return job_needs(rulename, wildcards).threads


def memory_needed(wildcards, rulename, threads, attempt):
    return job_needs(rulename, wildcards).memory(threads, attempt)


def minutes_needed(wildcards, rulename, threads, attempt):
    return job_needs(rulename, wildcards).minutes(threads, attempt)
