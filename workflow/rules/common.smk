# The config, the plan, and what every rule asks for.

import os
import sys
from functools import cache
from pathlib import Path

SCRIPTS = Path(str(workflow.current_basedir)).resolve().parent / "scripts"
# This workflow's own library comes before any other installed copy, here and in the jobs.
sys.path.insert(0, str(SCRIPTS))
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [str(SCRIPTS), os.getenv("PYTHONPATH")])))

from fmridx.folders import STEPS, acquisition_file, permutations_file, predictions_file, regions_file, subjects_file
from fmridx.frozen.header import OWN_ESTIMATOR
from fmridx.methods.feature_sets import Material
from fmridx.runner.messages import shorten_refusal
from fmridx.sources.watching import watched
from fmridx.study import layout
from fmridx.study.code import fingerprint
from fmridx.study.config import study_config
from fmridx.study.design import Design
from fmridx.study.facts import manifest, read_facts
from fmridx.study.plan import Plan, voxel_atlases
from fmridx.study.resources import facts_read, needs

logger.addFilter(shorten_refusal)
DESIGN = Design(study_config(config, workflow.overwrite_configfiles))
STUDY = DESIGN.config
MANIFESTS = [manifest(cohort) for cohort in STUDY["cohorts"]]
PUBLISHED = {name: cohort["published"] for name, cohort in STUDY["cohorts"].items()}
TWO_STEP = {key: value for key, value in STUDY["two_step"].items() if key != "transfer"}
ENVIRONMENT = str(SCRIPTS.parents[1] / "envs" / "fmridx.yaml")


wildcard_constraints:
    cohort="[^/]+",
    analysis="[^/]+",
    method="pca|original",
    measure="reho|falff",
    scans="[0-9a-f]{16}",
    scan="[0-9a-f]{16}",
    fitted="[0-9a-f]{16}",
    mask="[0-9a-f]{16}",
    settings="[0-9a-f]{8}",
    radius="[0-9]+",
    components="[0-9]+",
    regularization="[^/]+",


def step(path):
    return f"{STEPS}/{path}"


def code(script, *loaded_by_name):
    return fingerprint(SCRIPTS / f"{script}.py", *loaded_by_name)


def plan():
    """Waits for every cohort's checks, so that no heavy job starts before they all pass."""
    for name in STUDY["cohorts"]:
        checkpoints.cohort.get(cohort=name)
    return plan_at(*map(os.path.getmtime, MANIFESTS))


@cache
def plan_at(*times):
    planned = Plan(DESIGN, {cohort: read_facts(cohort) for cohort in STUDY["cohorts"]})
    for sentence in planned.skipped if workflow.is_main_process else []:
        logger.warning(sentence)
    return planned


def task(wildcards):
    return plan().task(wildcards.cohort, wildcards.analysis)


def recipe(wildcards):
    return task(wildcards).recipe


def analysis_code(script):
    return lambda wildcards: code(script, *task(wildcards).analysis.modules)


def files_of(pattern, tasks):
    return [pattern.format(cohort=task.cohort, analysis=task.name) for task in tasks]


def is_checked(cohort):
    """An earlier run's manifest does not count, since it may be outdated. A job on a cluster starts after the checks."""
    if workflow.is_main_process:
        return manifest(cohort) in checkpoints.created_output
    return os.path.exists(manifest(cohort))


def job_needs(rulename, wildcards):
    checked = [name for name in STUDY["cohorts"] if rulename not in ("source", "cohort") and is_checked(name)]
    analysis = task(wildcards).analysis if "analysis" in wildcards.keys() else None
    return needs(rulename, STUDY, facts_read(dict(wildcards.items()), checked, analysis), analysis)


def threads_needed(wildcards, rulename):
    return job_needs(rulename, wildcards).threads


def memory_needed(wildcards, rulename, threads, attempt):
    return job_needs(rulename, wildcards).memory(threads, attempt)


def minutes_needed(wildcards, rulename, threads, attempt):
    return job_needs(rulename, wildcards).minutes(threads, attempt)
