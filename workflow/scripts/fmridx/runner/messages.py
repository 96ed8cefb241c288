"""What a run says in its own words: a refusal, or the verdicts at its end."""

import csv
import logging
import sys
import textwrap
from collections.abc import Collection
from pathlib import Path

from fmridx.errors import InputError
from fmridx.folders import COHORTS, RESULTS

VERDICTS = Path(RESULTS, "tables", "verdicts.tsv")
# The first of these that exists is the one to read.
WORTH_READING = {"Report": "report.html", "Tables": "tables", "Checked cohorts": "cohorts", "Results": ""}
WIDTH = 100
MOST_DETAILED = 3  # with more cohorts than this, the details of their verdicts are left to the report


def shorten_refusal(record: logging.LogRecord) -> bool:
    """A log filter. Where Snakemake reports an error that an InputError caused, leave only that one's message."""
    error = sys.exception() if record.levelno >= logging.ERROR else None
    while error and not isinstance(error, InputError):
        error = error.__context__
    if error:
        record.msg = f"fmridx: {error}"
    return True


def ending() -> str:
    """Each cohort's verdict, if there is one, and where to read on."""
    lines, rows = [""], _rows(VERDICTS)
    for row in rows:
        simulated = " (simulated)" if row["data"] == "simulated" else ""
        lines += textwrap.wrap(f"{row['cohort']}{simulated}: {row['verdict']}", WIDTH, subsequent_indent="  ")
        if len(rows) <= MOST_DETAILED:
            lines += textwrap.wrap(row["details"], WIDTH, initial_indent="  ", subsequent_indent="  ")
    found = [
        f"{what}: {path}" for what, name in WORTH_READING.items() if (path := Path.cwd() / RESULTS / name).exists()
    ]
    return "\n".join([*lines, *found[:1]])


def refuse_demo_over_a_study(demo_cohorts: Collection[str]) -> None:
    """A forgotten `--configfile` starts the demo, whose tables would take the place of a study's."""
    tables = {path.parent.name: _rows(path) for path in sorted(Path(COHORTS).glob("*/subjects.tsv"))}
    real = any(row.get("simulated") == "false" for rows in tables.values() for row in rows)
    if real or (tables and tables.keys().isdisjoint(demo_cohorts)):
        raise InputError(
            f"No config was given, so the demo would run, but {Path.cwd() / RESULTS} holds a study of "
            f"{', '.join(tables)}. Add that study's `--configfile`. To run the demo, use an empty folder, or give "
            "`--configfile config/config.yaml` to replace these results."
        )


def _rows(path: Path) -> list[dict[str, str]]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True) if path.exists() else []
    return list(csv.DictReader(lines, delimiter="\t"))
