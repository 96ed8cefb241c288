"""A cohort that a Python caller holds in memory, checked as one read from files would be."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fmridx.digests import matrix_digest, series_digest
from fmridx.errors import InputError
from fmridx.limits import check_cohort
from fmridx.matching import default_names, match_regions
from fmridx.series import SeriesSet, is_correlation_matrix
from fmridx.sources.reading.cells import fold, is_missing
from fmridx.sources.reading.missing import NUMERIC_CODES
from fmridx.sources.reading.participants import COVARIATES, usual_headings

SHORTEST = 10  # time points
TEXT = ("subject", "site", "family", "partition", "sex")
STANDARD = (*TEXT, "tr", "age", "motion")


@dataclass
class RegionSeries:
    series: list[np.ndarray]
    names: list[str]
    labels: list[int]

    @cached_property
    def digests(self) -> np.ndarray:
        return np.array([(matrix_digest if is_correlation_matrix(one) else series_digest)(one) for one in self.series])

    def as_set(self, subjects: pd.DataFrame, needs_time: bool) -> SeriesSet:
        scans = SeriesSet(self.series, subjects["tr"].tolist())
        if needs_time and scans.has_matrices:
            raise InputError("Causal features need time series, and these are correlation matrices. Use `tangent`.")
        return scans

    def acquisition(self) -> pd.DataFrame:
        """The columns that a cohort's subject table has for these."""
        empty = [np.flatnonzero(np.isnan(one).all(axis=0)) + 1 for one in self.series]
        columns = {"time_points": list(map(len, self.series)), "empty_regions": list(map(len, empty))}
        return pd.DataFrame(columns | {"empty_labels": [" ".join(map(str, labels)) for labels in empty]})


def is_table(data: Any) -> bool:
    """Whether the data have one row a subject, as against one series."""
    return getattr(data, "ndim", 0) == 2 or (isinstance(data, list) and len(data) > 0 and np.ndim(data[0]) == 1)


def region_series(data: Any) -> RegionSeries:
    """From (time, region) arrays, or DataFrames whose columns are matched by name. A constant region is empty."""
    if not hasattr(data, "__len__") or isinstance(data, str | dict) or not len(data):
        raise InputError("Give a list with one (time, region) array for each subject, or one (subject, feature) table.")
    unnamed = [one.to_numpy() if isinstance(getattr(one, "columns", None), pd.RangeIndex) else one for one in data]
    arrays, names = match_regions(unnamed, None)
    regions = len(names) or next((array.shape[1] for array in arrays if array.ndim == 2), 0)
    if problems := [f"Series {i} {fault}" for i, array in enumerate(arrays) if (fault := series_fault(array, regions))]:
        raise InputError(*problems)
    check_cohort("in memory", len(arrays), regions)
    arrays = [one if is_correlation_matrix(one) else np.where(np.ptp(one, axis=0) > 0, one, np.nan) for one in arrays]
    numbers = list(range(1, regions + 1))
    labels = list(map(int, names)) if names and all(map(str.isdecimal, names)) else numbers
    return RegionSeries(arrays, names or default_names(regions), labels)


def series_fault(series: np.ndarray, regions: int) -> str | None:
    """What is wrong with one subject's array, and the remedy."""
    if series.ndim != 2:
        return f"has shape {series.shape}. Pass a list with one (time, region) array for each subject."
    if series.shape[1] != regions:
        return f"has {series.shape[1]} regions, not {regions}. Use one atlas, with a column for each region."
    if is_correlation_matrix(series):
        return None
    if len(series) == regions and np.allclose(series, series.T, equal_nan=True):
        return "is a symmetric matrix, but not of correlations. Give Pearson's r with a diagonal of 1, or the series."
    if len(series) < SHORTEST:
        return f"has {len(series)} time points, and {SHORTEST} are needed. Leave this subject out."
    broken = np.flatnonzero(~np.isfinite(series).all(axis=0) & ~np.isnan(series).all(axis=0))
    if broken.size:
        return f"has missing or infinite values in columns {broken.tolist()}. Drop or fill those time points."
    if np.count_nonzero(np.ptp(series, axis=0) > 0) < 2:
        return "has fewer than two regions that vary. Check the atlas, or leave this subject out."
    return None


def feature_frame(data: Any) -> pd.DataFrame:
    """One (subject, feature) table of numbers, with NaN where missing."""
    if not is_table(data):
        raise InputError("Give one table with a row for each subject and a column for each feature.")
    table = pd.DataFrame(data)
    if text := [
        str(name) for name, column in table.items() if not pd.api.types.is_numeric_dtype(column.infer_objects())
    ]:
        raise InputError(f"The table's column {text[0]!r} is not numbers. Keep only the features.")
    if table.empty or np.isinf(table := table.astype(float)).any(axis=None):
        raise InputError("The table is empty, or holds infinite values. Use NaN for what is missing.")
    return table


def subject_frame(subjects: pd.DataFrame | None, count: int) -> pd.DataFrame:
    """The subject table. By default all are at one site, unrelated, and named by their place."""
    table = pd.DataFrame(index=range(count)) if subjects is None else pd.DataFrame(subjects).reset_index(drop=True)
    if len(table) != count:
        raise InputError(f"`subjects` has {len(table)} rows, and there are {count} subjects. Give one row for each.")
    table = table.rename(columns=lambda name: fold(str(name)) if fold(str(name)) in STANDARD else str(name))
    if table.columns.has_duplicates:
        raise InputError(
            f"`subjects` has two columns called {table.columns[table.columns.duplicated()][0]!r}. Keep one."
        )
    table = table.mask(table.isin(NUMERIC_CODES))
    for ours in (*COVARIATES, "family"):
        for heading in usual_headings(ours, list(table))[:1]:
            table[ours] = table[heading]
    for name, column in table.items():
        if name not in TEXT and not pd.api.types.is_numeric_dtype(column):
            table[name] = column = _numbers_if_meant(name, column)
        if name in TEXT or not pd.api.types.is_numeric_dtype(column):
            table[name] = column.astype(object).where(column.notna(), "").astype(str).str.strip()
    table["subject"] = table.get("subject", pd.Series([str(row) for row in range(count)]))
    if (repeated := table["subject"].duplicated()).any():
        raise InputError(
            f"Subject {table['subject'][repeated].iloc[0]} stands twice. Give repeated scans one `family`."
        )
    if (unsited := table.get("site", pd.Series(["site"] * count)) == "").any() and not unsited.all():
        raise InputError(f"Subject {table['subject'][unsited].iloc[0]} has no site, though others do. Fill it in.")
    table["site"] = table.get("site", "site")
    table["family"] = (
        table["family"].where(table["family"] != "", table["subject"]) if "family" in table else table["subject"]
    )
    return table.assign(tr=pd.to_numeric(table.get("tr", np.nan), errors="coerce"))


def _numbers_if_meant(name: str, column: pd.Series) -> pd.Series:
    """A column of numbers is often text because of an `n/a`, and would then count as so many categories."""
    given = column.mask(column.isna() | column.map(lambda value: is_missing(str(value))))
    numbers = pd.to_numeric(given, errors="coerce")
    if numbers.count() <= given.count() / 2:
        return given
    if (odd := given[given.notna() & numbers.isna()]).size:
        raise InputError(f"`subjects` has {odd.iloc[0]!r} among the numbers of {name!r}. Correct it, or make it NaN.")
    return numbers
