"""What a file of numbers means: confounds or region series."""

import re
from typing import NamedTuple

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import bare, number
from fmridx.sources.reading.formats import read_numbers
from fmridx.sources.reading.numbers import Numbers, label_row

BOOKKEEPING = re.compile(
    r"(time(point|stamp)?|tr|onset)(s|secs?|seconds|ms)?|(vol(ume)?|frame|row)(index|id|no|number)?"
    r"|index|unnamed\d+|run|session|subject(id)?|participantid"
)
VOLUME_NAME = re.compile(r"(v|x|t|tp|tr|var|col(umn)?|vol(ume)?|time(point)?|frame|scan)?\d+s?|")
CONFOUNDS = re.compile(
    r"censor|scrub|(motion)?outliers?\d*|framewisedisplacement|fd|(std)?dvars|global(signal|mean)?|mean|total|(trans|rot)[xyz]"
)


class Matrix(NamedTuple):
    values: np.ndarray  # (time, column), NaN where a cell is missing
    names: list[str] | None


class RegionValues(NamedTuple):
    values: np.ndarray  # (time, region) or (region, region), with NaN throughout an empty region
    names: list[str] | None
    tr: float | None = None  # if the file states it
    oriented: bool = True  # False if neither a setting, the format nor a header says which way time runs


def read_matrix(path: PathLike) -> Matrix:
    numbers = read_numbers(path)
    return Matrix(numbers.values, numbers.column_names)


def read_series(path: PathLike, layout: str | None = None) -> RegionValues:
    """Region series. `layout` says which way time runs, unless the file's format does."""
    numbers = read_numbers(path)
    if _is_connectivity(without_labels(numbers).values):
        raise InputError(
            f"{path} is a connectivity matrix and not a time series. To use such matrices, set the cohort's "
            "`layout: correlation`, or `layout: fisher_z` if they are Fisher-transformed."
        )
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
    values, names = _regions_only(path, numbers)
    gaps = ~np.isfinite(values)
    if (holes := np.argwhere(gaps & ~gaps.all(axis=0))).size:
        time, column = holes[0] + 1
        raise InputError(
            f"{path}: time point {time} of column {column} is missing or infinite. Only a whole region may be "
            "missing; delete the time point or restore the value."
            + " If the regions are the rows, set `layout: region_by_time`."
            * (not layout and not names)
        )
    empty = gaps.all(axis=0) | (values == values[0]).all(axis=0)
    return RegionValues(np.where(empty, np.nan, values), names, numbers.tr, bool(layout or _region_names(names)))


def _region_names(names: list[str] | None) -> bool:
    """Whether a header names regions. One that only counts, as `1, 2, 3` or `V1, V2, V3`, may count volumes."""
    if not names or not any(names):
        return False
    if None not in (values := [number(name) for name in names if name]):
        steps = np.diff(np.array(values, float))
        return bool(steps.size and (steps.min() < 0 or steps.max() > 10 * steps.min()))  # as AAL's labels jump
    return not all(VOLUME_NAME.fullmatch(bare(name)) for name in names)


def _regions_only(path: PathLike, numbers: Numbers) -> Matrix:
    """Without the columns of times, row numbers or background."""
    values, names = numbers.values, numbers.column_names
    if confound := next((name for name in names or [] if CONFOUNDS.fullmatch(bare(name))), None):
        raise InputError(
            f"{path}: {confound} is not a region. Delete it, or move it to a file in the `confounds` column."
        )
    dropped = _counts_up(values)
    if 2 * dropped.sum() >= len(dropped):
        dropped[:] = False  # so many can only be regions that drift
    if names:
        dropped |= [bool(BOOKKEEPING.fullmatch(bare(name))) or bare(name) == "background" for name in names]
        names = [name for name, drop in zip(names, dropped, strict=True) if not drop]
    return Matrix(values[:, ~dropped], checked_names(path, names))


def _counts_up(values: np.ndarray) -> np.ndarray:
    """The columns that count time. They may skip, be rounded or restart with a run, but no BOLD signal rises so."""
    with np.errstate(invalid="ignore"):
        steps = np.diff(values, axis=0)
    falls, rises = (steps < 0).sum(axis=0), (steps > 0).sum(axis=0)
    even = np.isclose(steps, steps[:1], rtol=0.1).all(axis=0)
    counting = ((values >= 0).all(axis=0) | even) & (rises >= 3) & (20 * falls <= rises)
    counting[3:-3] = False  # they stand at either end
    return counting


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


def _is_connectivity(values: np.ndarray) -> bool:
    """Whether a table is square, and either symmetric or constant on its diagonal, as no series is."""
    if len(values) != values.shape[1] or len(values) < 2:
        return False
    values = np.nan_to_num(values, nan=0, posinf=0, neginf=0)
    diagonal = np.diag(values)[values.any(axis=0) | values.any(axis=1)]
    return bool(diagonal.size and (np.allclose(values, values.T, rtol=1e-3) or np.allclose(diagonal, diagonal[0])))
