"""The reasons to redo a job that Snakemake does not see by itself. They hold for every rule."""

import json
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.io import IOFile

from fmridx.files import digest
from fmridx.stamps import stamp
from fmridx.study.user_files import plain, texts

Workflow = Rule = Wildcards = Any  # Snakemake's objects


def keep_fresh(workflow: Workflow, user_files: dict[str, set[Path]], check: Callable[[Wildcards], None]) -> None:
    """Give each rule one more parameter and one more input function. `check` raises if the study has no such job."""
    stamp_of = cache(lambda name: stamp(user_files[name]))

    def recipe(params: dict[str, Any], wildcards: Wildcards) -> str:
        """Snakemake compares parameters without their names, skips dataclasses, and never reads a file they name."""
        values = plain({name: value(wildcards) if callable(value) else value for name, value in params.items()})
        return digest([json.dumps(values), [stamp_of(text) for _, text in texts(values) if text in user_files]])

    def no_files(rule: Rule, wildcards: Wildcards) -> list[str]:
        """Snakemake calls this as it plans each job."""
        check(wildcards)
        workflow.dag.forcefiles.update(unrecorded(workflow, rule.expand_output(dict(wildcards.items()))[0]))
        return []

    for rule in workflow.rules:
        if rule.output:
            rule.set_params(recipe=partial(recipe, dict(rule.params.items())))
            rule.set_input(partial(no_files, rule))


def unrecorded(workflow: Workflow, outputs: Iterable[str]) -> list[str]:
    """The files of which Snakemake has no record, as in a copy without `.snakemake/`. It would take them as current."""
    return [path for path in outputs if Path(path).exists() and not record_of(workflow, path)]


def record_of(workflow: Workflow, path: str | Path) -> Any:
    """How and when Snakemake made a file, or None."""
    return workflow.persistence.metadata(IOFile(str(path)))
