"""A user's own features, such as cortical thickness: one row a subject, and one column a feature."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import (
    bare,
    formula_problem,
    is_formula,
    is_missing,
    number,
    plain_numbers,
    subject_key,
)
from fmridx.sources.reading.missing import without_codes
from fmridx.sources.reading.participants import COLUMNS, SUBJECT_HEADINGS
from fmridx.sources.reading.spreadsheets import Table, read_sheet

FREESURFER_IDS = ["Measure:volume", "Measure:mean"] + [
    f"{side}.{atlas}.{measure}"
    for side in ("lh", "rh")
    for atlas in ("aparc", "aparc.a2009s", "aparc.DKTatlas")
    for measure in ("thickness", "area", "volume", "meancurv")
]
DIAGNOSES = [
    "group",
    *COLUMNS["group"]["aliases"],
    "label",
    "class",
    "patient",
    "is_patient",
    "control",
    "subject_type",
]


def read_feature_table(path: PathLike, subjects: list[str], targets: Sequence[str] = ()) -> pd.DataFrame:
    """One row of floats for each of the subjects, in their order, with NaN where a value is missing.

    `targets` are further headings that must not be features, such as the cohort's `group_column`.
    """
    table = read_sheet(path, [*SUBJECT_HEADINGS, *FREESURFER_IDS])
    ids = str(table.find(*SUBJECT_HEADINGS, *FREESURFER_IDS))
    lines, features = _lines_of(subjects, table, ids), {}
    for heading in table.headings:
        try:
            if heading not in ("", ids):
                _check_is_feature(table, heading, ids, targets)
                features[heading] = _numbers(table, heading, lines)
        except InputError as error:
            table.problems += error.problems
    if table.problems or not features:
        raise InputError(*table.problems or [f"{path} has only IDs. Give one column a feature."])
    return pd.DataFrame(features, index=subjects)


def _key(name: str) -> str:
    """A pooled cohort calls a subject `cohort:id` if several of its members have that ID."""
    return ":".join(map(subject_key, name.split(":")))


def _lines_of(subjects: list[str], table: Table, ids: str) -> list[int]:
    by_key = defaultdict(list)
    for line, row in table.rows.items():
        by_key[_key(row[ids])].append(line)
    owners: dict[int, str] = {}
    lacking = []
    for subject in subjects:
        lines = by_key.get(_key(subject)) or by_key.get(_key(subject).partition(":")[2] or ":")
        if not lines:
            lacking.append(subject)
        elif len(lines) > 1:
            where = f"{table.path}, lines {', '.join(map(str, lines))}"
            table.problems.append(f"{where}: subject {subject} is repeated. Keep one row.")
        elif owners.setdefault(lines[0], subject) != subject:
            table.problems.append(
                f"{table.path}, line {lines[0]} could be {owners[lines[0]]} or {subject}. Give each a row with that ID."
            )
    if lacking:
        names = ", ".join(lacking[:10]) + f" and {len(lacking) - 10} more" * (len(lacking) > 10)
        table.problems.append(f"{table.path} has no row for {names}. Add theirs, or leave them out of the cohort.")
    return list(owners)


def _check_is_feature(table: Table, heading: str, ids: str, targets: Sequence[str]) -> None:
    if is_formula(heading):
        raise InputError(formula_problem(f"{table.path}, header", heading))
    if bare(heading) in map(bare, [*DIAGNOSES, *targets]):
        raise InputError(f"{table.path}: {heading} is what is to be predicted, and would leak. Delete the column.")
    values = [number(row[heading]) for row in table.rows.values()]
    counts = len(values) > 3 and values in (list(range(len(values))), list(range(1, len(values) + 1)))
    copies = all(subject_key(row[heading]) == subject_key(row[ids]) for row in table.rows.values())
    if counts or copies or bare(heading) in map(bare, [*SUBJECT_HEADINGS, "index", "Unnamed: 0"]):
        raise InputError(
            f"{table.path}: {heading} only numbers the subjects, whose order often follows the diagnosis. "
            "Delete the column."
        )


def _numbers(table: Table, heading: str, lines: list[int]) -> np.ndarray:
    texts = without_codes([table.rows[line][heading] for line in lines])
    if all(map(is_missing, texts)):
        return np.full(len(texts), np.nan)
    if (plain := plain_numbers(texts)) is None:
        odd = [i for i, text in enumerate(texts) if not is_missing(text) and number(text) is None]
        i = (odd or [i for i, text in enumerate(texts) if "," in text])[0]
        raise InputError(
            f"{table.path}, line {lines[i]}, {heading}: {texts[i]!r} is not a plain number. Use a decimal point and "
            "no thousands separators, or delete the column if it is no feature."
        )
    values = np.array([float(text or "nan") for text in plain])
    return np.where(np.isfinite(values), values, np.nan)
