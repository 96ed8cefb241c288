"""What a file of numbers means: confounds or region series."""

import re
from typing import NamedTuple

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import bare, number
from fmridx.sources.reading.formats import read_numbers
from fmridx.sources.reading.missing import NUMERIC_CODES
from fmridx.sources.reading.numbers import Numbers, label_row

BOOKKEEPING = re.compile(
    r"(time(point|stamp)?|tr|onset)(s|secs?|seconds|ms)?|(vol(ume)?|frame|row)(index|id|no|number)?"
    r"|index|unnamed\d+|run|session|subject(id)?|participantid"
)
REGION_WORD = re.compile(r"r|ic|.*(roi|reg|parcel|node|area|label|mean|comp|net).*")
CONFOUNDS = re.compile(
    r"censor|scrub|(motion)?outliers?\d*|framewisedisplacement|fd|(std)?dvars|global(signal|mean)?|mean|total"
    r"|(trans|rot)[xyz]|whitematter|csfwm|rmsd|[atcw]?compcor\d*|cosine\d+|nonsteadystateoutlier\d*"
)
MOST_SKIPPED = 4  # a counter that spans more times its rows has jumped between runs, and not over scrubbed volumes


class Matrix(NamedTuple):
    values: np.ndarray  # (time, column), NaN where a cell is missing
    names: list[str] | None


class RegionValues(NamedTuple):
    values: np.ndarray  # (time, region) or (region, region), with NaN throughout an empty region
    names: list[str] | None
    tr: float | None = None  # if the file states it
    oriented: bool = True  # False if neither a setting, the format nor a header says which way time runs
    volumes: np.ndarray | None = None  # each row's number in the run, if a column of times shows gaps


def read_matrix(path: PathLike) -> Matrix:
    numbers = read_numbers(path)
    return Matrix(numbers.values, numbers.column_names)


def read_series(path: PathLike, layout: str | None = None) -> RegionValues:
    """Region series. `layout` says which way time runs, unless the file's format does."""
    numbers = read_numbers(path)
    _refuse_connectivity(path, without_labels(numbers).values)
    layout = numbers.layout or layout
    if not layout and numbers.row_names and not _region_names(numbers.column_names):
        raise InputError(
            f"{path} looks transposed: its rows start with names, such as {numbers.row_names[0]!r}. Set the "
            "cohort's `layout: region_by_time` if they are regions, or else `layout: time_by_region`."
        )
    if layout == "region_by_time":
        numbers = numbers.transposed()
    if not numbers.column_names and len(numbers.values) > 1 and (labels := label_row(numbers.values)):
        numbers = Numbers(numbers.values[1:], labels)
    counters = _counts_time(numbers.values)
    values, names = _regions_only(path, numbers, counters)
    _refuse_connectivity(path, values)  # it may have had several columns of labels
    _refuse_flags(path, values, names)
    gaps = ~np.isfinite(values) | _missing_codes(values)
    if (holes := np.argwhere(gaps & ~gaps.all(axis=0))).size:
        time, column = holes[0] + 1
        raise InputError(
            f"{path}: time point {time} of column {column} is missing or infinite. Only a whole region may be "
            "missing; delete the time point or restore the value."
            + " If the regions are the rows, set `layout: region_by_time`."
            * (not layout and not names)
        )
    empty = gaps.all(axis=0) | (values == values[0]).all(axis=0)
    oriented, volumes = bool(layout or _region_names(names)), _volume_numbers(numbers.values[:, counters])
    return RegionValues(np.where(empty, np.nan, values), names, numbers.tr, oriented, volumes)


def _region_names(names: list[str] | None) -> bool:
    """Whether a header names regions. One that only counts, as `1, 2, 3` or `ts_1, ts_2`, may count volumes."""
    if not names or not any(names):
        return False
    if None not in (values := [number(name) for name in names if name]):
        steps = np.diff(np.array(values, float))
        return bool(steps.size and (steps.min() < 0 or steps.max() > 10 * steps.min()))  # as AAL's labels jump
    stems = {re.sub(r"\d", "", bare(name)) for name in names[1:]}  # the first may head the rows' names
    return len(stems) > 1 or any(map(REGION_WORD.fullmatch, stems))


def _regions_only(path: PathLike, numbers: Numbers, counters: np.ndarray) -> Matrix:
    """Without the columns of times, row numbers or background."""
    values, names = numbers.values, numbers.column_names
    if confound := next((name for name in names or [] if CONFOUNDS.fullmatch(bare(name))), None):
        raise InputError(
            f"{path}: {confound} is not a region. Delete it, or move it to a file in the `confounds` column."
        )
    dropped = counters.copy()
    if names:
        background = ["background"] if "1" in names else ["background", "0"]  # unless the header counts from 0
        dropped |= [bool(BOOKKEEPING.fullmatch(bare(name))) or bare(name) in background for name in names]
        names = [name for name, drop in zip(names, dropped, strict=True) if not drop]
    return Matrix(values[:, ~dropped], checked_names(path, names))


def _counts_time(values: np.ndarray) -> np.ndarray:
    """The columns that count time. They may skip, be rounded or restart with a run, but no BOLD signal rises so."""
    steps = np.diff(np.where(np.isfinite(values), values, np.nan), axis=0)
    if len(steps) < 3:
        return np.zeros(values.shape[1], bool)
    usual = np.median(steps, axis=0)
    steady = (np.isclose(steps, usual, rtol=1e-3, atol=0).mean(axis=0) > 0.75) & (usual != 0)
    falls, rises = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    even = np.isclose(steps, steps[:1], rtol=0.1).all(axis=0)
    rising = ((values >= 0).all(axis=0) | even) & (rises >= 3) & (20 * falls <= rises) & ~steady
    rising[3:-3] = False  # they stand at either end
    return steady if 2 * rising.sum() >= np.sum(~steady) else steady | rising  # so many are regions that drift


def _volume_numbers(counters: np.ndarray) -> np.ndarray | None:
    """From 0, by the first of the (time, n) counters that skips whole volumes, and by more than rounding could."""
    for times in counters.T:
        steps = np.diff(times)
        if not (steps > 0).all():
            continue
        spans = steps / np.median(steps)
        volumes = np.append(0, spans.round().cumsum())
        uneven = np.ptp(volumes - np.linspace(0, volumes[-1], len(volumes))) > 2
        if uneven and np.allclose(spans, spans.round(), rtol=0.1) and volumes[-1] < MOST_SKIPPED * len(volumes):
            return volumes.astype(int)
    return None


def _refuse_flags(path: PathLike, values: np.ndarray, names: list[str] | None) -> None:
    """A column of 0 and 1 among decimals marks volumes or a task's blocks, whatever its name."""
    flags = np.isin(values, (0, 1)).all(axis=0) & (values != values[0]).any(axis=0)
    if flags.any() and (values[np.isfinite(values)] % 1).any():
        column = names[flags.argmax()] if names else "a column"
        raise InputError(
            f"{path}: {column} holds only 0 and 1, and is not a region. Delete it, and any bad volumes that it marks."
        )


def _missing_codes(values: np.ndarray) -> np.ndarray:
    """The cells that hold a code such as -9999, far from the rest of their column."""
    codes = np.isin(values, NUMERIC_CODES)
    for column in np.flatnonzero(codes.any(axis=0) & ~codes.all(axis=0)):
        rest = values[~codes[:, column], column]
        codes[:, column] &= values[:, column] < rest.min() - 3 * np.ptp(rest)
    return codes


def checked_names(path: PathLike, names: list[str] | None) -> list[str] | None:
    if not names or names == [str(i) for i in range(len(names))]:  # as pandas heads an unnamed table
        return None
    if not all(names):
        raise InputError(f"{path}: column {names.index('') + 1} has no name in the header. Name it, or delete it.")
    labels = [re.fullmatch(r"(?:(?:NZ)?Mean_)?(\d+)(?:\.0*)?", name) for name in names]
    return [label[1] for label in labels if label] if all(labels) else names


def without_labels(numbers: Numbers) -> Numbers:
    """A table that is square but for a first column of labels, without that column."""
    values, names = numbers.values, numbers.column_names
    if values.shape[1] == len(values) + 1:
        labels = label_row(values.T)
        return Numbers(values[:, 1:], names and names[1:], labels) if labels else numbers
    return numbers


def _refuse_connectivity(path: PathLike, values: np.ndarray) -> None:
    """No series is square and also symmetric, triangular or constant on its diagonal."""
    if len(values) != values.shape[1] or len(values) < 2:
        return
    values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    diagonal = np.diag(values)[values.any(axis=0) | values.any(axis=1)]
    triangular = not (np.tril(values, -1).any() and np.triu(values, 1).any())
    rounding = 0.001 * values.std()
    if diagonal.size and (triangular or np.abs(values - values.T).max() <= rounding or np.ptp(diagonal) <= rounding):
        raise InputError(
            f"{path} is a connectivity matrix and not a time series. To use such matrices, set the cohort's "
            "`layout: correlation`, or `layout: fisher_z` if they are Fisher-transformed."
        )
