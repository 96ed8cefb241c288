"""What lies in results/: which files are fmridx's, and which of those are still current."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from snakemake.dag import DAG
from snakemake.exceptions import WorkflowError
from snakemake.io import is_flagged
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from fmridx.folders import STEPS
from fmridx.runner.freshness import record_of, unproven


class Maker(NamedTuple):
    """The job that would write a path."""

    rule: Rule
    wildcards: dict[str, str]

    def has_run(self) -> bool:
        return any(Path(log.apply_wildcards(self.wildcards)).exists() for log in self.rule.log)


def maker(workflow: Workflow, path: Path) -> Maker | None:
    for rule in workflow.rules:
        for pattern in (*rule.output, *rule.log):
            if (found := pattern.match(str(path))) and is_flagged(pattern, "directory") == path.is_dir():
                return Maker(rule, found.groupdict())
    return None


def outputs(workflow: Workflow) -> Iterator[Path]:
    """The files and folders that a rule has written or could write, apart from the intermediate ones."""
    waiting = sorted({Path(*Path(pattern).parts[:2]) for rule in workflow.rules for pattern in rule.output})
    while waiting:
        if not (path := waiting.pop()).exists() or path == Path(STEPS):
            continue
        if record_of(workflow, path) or maker(workflow, path):
            yield path
        else:
            waiting += path.glob("*")


def outdated(workflow: Workflow) -> list[Path]:
    """The outputs that the study would now make differently, or not at all."""
    doubtful = _outside(list(outputs(workflow)), _current(workflow.dag))
    default = workflow.get_rule(workflow.default_target)
    for target in [default, *(rule for rule in workflow.rules if not rule.output and rule is not default)]:
        if not doubtful:
            break
        if (jobs := _planned(workflow, target)) is not None:
            doubtful = _outside(doubtful, _current(jobs))
        elif target is default:
            # Nobody knows what the study makes until it passes its checks. Its summaries are cheap to make again.
            return [path for path in doubtful if (job := maker(workflow, path)) and not job.wildcards]
    return doubtful


def _current(dag: DAG) -> set[Path]:
    return {Path(path) for job in dag.jobs if dag.finished(job) or not dag.needrun(job) for path in job.output}


def _outside(paths: list[Path], kept: set[Path]) -> list[Path]:
    holding = {folder for path in kept for folder in path.parents}
    return [path for path in paths if path not in kept and path not in holding]


def _planned(workflow: Workflow, target: Rule) -> DAG | None:
    """A target's jobs, as a dry run would plan them now. None if it is refused, or has to wait for a check."""
    if set(workflow.dag.checkpoint_jobs) - set(workflow.dag.finished_jobs):
        return None
    dag = DAG(
        workflow, workflow.rules, set(), {target}, priorityfiles=set(), priorityrules=set(), ignore_incomplete=True
    )
    try:
        workflow.async_run(dag.init())
        workflow.async_run(dag.update_checkpoint_dependencies())
    except WorkflowError:
        return None
    dag.forcefiles.update(unproven(workflow, (path for job in dag.jobs for path in job.output)))
    workflow.async_run(dag.update_needrun())
    return None if dag.checkpoint_jobs else dag
