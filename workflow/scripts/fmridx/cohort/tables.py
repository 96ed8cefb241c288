"""A cohort's tables on disk. Text survives exactly; a blank is a missing value."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from fmridx.files import PathLike, whole
from fmridx.sources.reading.cells import NUMBER

TEXT = ("subject", "group", "site", "family", "partition", "scan", "empty_labels", "sex")
COUNTS = ("time_points", "runs", "scrubbed", "empty_regions")
NUMBERS = dict.fromkeys(COUNTS, int) | dict.fromkeys(("label", "tr", "age", "motion"), float)


def write_rows(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with whole(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t", lineterminator="\n").writerows([header, *rows])


def read_cells(path: PathLike) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)


def read_subjects(path: PathLike) -> pd.DataFrame:
    """subjects.tsv. A missing number is NaN and missing text is the empty string."""
    return typed_subjects(read_cells(path))


def typed_subjects(cells: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({name: _typed(str(name), column) for name, column in cells.items()})


def _typed(name: str, column: pd.Series) -> pd.Series:
    if name == "simulated":
        return column == "true"
    given = column[column != ""]
    # A leading zero marks a code such as 007, and a comma a number that could be read in two ways.
    numeric = given.str.fullmatch(NUMBER).all() and not given.str.contains(r"^0[0-9]|[,−]").any()
    if name in NUMBERS or (name not in TEXT and numeric):
        return pd.to_numeric(column, errors="coerce").astype(NUMBERS.get(name, float))
    return column


def read_regions(path: PathLike) -> pd.DataFrame:
    """regions.tsv, with NaN for unknown coordinates. A name that regions share gains each one's label."""
    cells = read_cells(path)
    names = cells["name"].mask(cells["name"].duplicated(keep=False), cells["name"] + " (" + cells["label"] + ")")
    centres = {axis: pd.to_numeric(cells[axis]).astype(float) for axis in "xyz"}
    return cells.astype({"label": int}).assign(name=names, **centres)
