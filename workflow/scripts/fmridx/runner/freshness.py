"""The reasons to redo a job that Snakemake does not see by itself. They hold for every rule."""

import json
from collections.abc import Collection, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.io import IOFile
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule
from snakemake.workflow import Workflow

from fmridx.errors import InputError
from fmridx.files import digest
from fmridx.stamps import stamp
from fmridx.study.schema import suggestion
from fmridx.study.user_files import plain, texts


def keep_fresh(workflow: Workflow, user_files: dict[str, set[Path]], cohorts: Collection[str]) -> None:
    """Give each rule one more parameter and one more input function."""
    stamp_of = cache(lambda name: stamp(user_files[name]))

    def signature(params: dict[str, Any], wildcards: Wildcards) -> str:
        """Snakemake compares parameters without their names, skips dataclasses, and never reads a file they name."""
        values = plain({name: value(wildcards) if callable(value) else value for name, value in params.items()})
        return digest([json.dumps(values), [stamp_of(text) for _, text in texts(values) if text in user_files]])

    def no_files(rule: Rule, wildcards: Wildcards) -> list[str]:
        """Snakemake calls this as it plans each job."""
        if (cohort := wildcards.get("cohort")) and cohort not in cohorts:
            raise InputError(f"The study has no cohort `{cohort}`. {suggestion(cohort, cohorts)}")
        workflow.dag.forcefiles.update(unproven(workflow, rule.expand_output(dict(wildcards.items()))[0]))
        return []

    for rule in workflow.rules:
        if rule.output:
            rule.set_params(signature=partial(signature, dict(rule.params.items())))
            rule.set_input(partial(no_files, rule))


def unproven(workflow: Workflow, outputs: Iterable[str]) -> list[str]:
    """The files that are missing, or of which Snakemake has no record, as in a copy without `.snakemake/`.

    Left to itself, it takes the second kind as current, and the first as not needed if what follows from it exists.
    """
    return [path for path in outputs if not (Path(path).exists() and record_of(workflow, path))]


def record_of(workflow: Workflow, path: str | Path) -> Any:
    """How and when Snakemake made a file, or None."""
    return workflow.persistence.metadata(IOFile(str(path)))
