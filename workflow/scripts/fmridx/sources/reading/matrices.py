"""Files of numbers with one row a volume: region series and confounds."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import is_missing, number
from fmridx.sources.reading.spreadsheets import read_text, split_cells

Lines = list[tuple[int, str]]
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #DIV/0!


class Matrix(NamedTuple):
    values: np.ndarray  # (time, column), NaN where a cell is missing
    names: list[str] | None


def read_series(path: PathLike) -> Matrix:
    """Region series, in which an empty or constant region is a whole column of NaN."""
    values, names = read_matrix(path)
    steps = np.diff(values[:, 0])
    if len(steps) > 2 and steps[0] > 0 and np.allclose(steps, steps[0], rtol=1e-6, atol=0):
        values, names = values[:, 1:], names and names[1:]  # a column of times or row numbers
    if names == [str(i) for i in range(values.shape[1])]:
        names = None  # the header that pandas writes for an unnamed table
    if names and not all(names):
        raise InputError(f"{path}: column {names.index('') + 1} has no name in the header. Name it, or delete it.")
    gaps = ~np.isfinite(values)
    if (holes := np.argwhere(gaps & ~gaps.all(axis=0))).size:
        time, column = holes[0] + 1
        raise InputError(
            f"{path}: time point {time} of column {column} is missing or infinite. "
            "Only a whole column may be missing; delete the row or restore the value."
        )
    empty = gaps.all(axis=0) | (values == values[0]).all(axis=0)
    return Matrix(np.where(empty, np.nan, values), names)


def read_matrix(path: PathLike) -> Matrix:
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        return Matrix(_read_array(path), None)
    if str(path).lower().endswith((".nii", ".nii.gz")):
        raise InputError(f"{path} is an image and not a table of numbers. List scans in a `bold` column.")
    if suffix in (".xlsx", ".xls", ".mat", ".npz"):
        raise InputError(f"{path}: {suffix} files are not read as series. Save it as .tsv, .csv or .npy.")
    lines = [(i, line) for i, line in enumerate(read_text(path).split("\n"), 1) if line.strip(' \t;,"\x1a')]
    try:
        return _parse(path, lines)
    except csv.Error:
        raise InputError(f"{path} is not a table of numbers. Save it as .tsv, .csv or .npy.") from None


def _read_array(path: PathLike) -> np.ndarray:
    try:
        values = np.load(path)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Correct the path.") from None
    except (OSError, ValueError, EOFError):
        raise InputError(f"{path} is cut short or holds no plain array. Save it again with numpy.save.") from None
    if not isinstance(values, np.ndarray) or values.ndim != 2 or not values.size or values.dtype.kind not in "fiu":
        raise InputError(f"{path} does not hold a 2D array of numbers. Save one row a time point.")
    return values.astype(float)


def _parse(path: PathLike, lines: Lines) -> Matrix:
    plain = [(i, line) for i, line in lines if not COMMENT.match(line)]
    typical = plain[len(plain) // 2][1] if plain else ""
    delimiter = _delimiter(typical)
    least = min(2, len(_cells(typical, delimiter)))
    start = next((k for k, (_, line) in enumerate(plain) if _is_numbers(_cells(line, delimiter), least)), None)
    if start is None or len(plain) - start < 2:
        raise InputError(
            f"{path} has no rows of numbers. Give one row a time point and one column a region; "
            "if the rows start with region names, transpose it."
        )
    body = plain[start:]
    labelled = _is_label_row(_cells(body[0][1], delimiter), body[1:], delimiter)
    values = _values(path, body[labelled:], delimiter)
    above = [line for i, line in lines if i < body[labelled][0]]
    header = _header(above[-1], delimiter, values.shape[1]) if above else []
    # Separators at either end of the lines, with no name above them, open no column.
    first, filled = _cells(body[labelled][1], delimiter), ~np.isnan(values).all(axis=0)
    used = [i for i in range(len(filled)) if filled[i] or any(first[i : i + 1] + header[i : i + 1])] or [0]
    start, stop = used[0] if header else 0, used[-1] + 1
    if header and len(header) == stop - 1:
        header = ["", *header]  # R heads no column of row names
    if header and len(header) != stop:
        raise InputError(f"{path} has {len(header)} names in its header, over {stop} columns. Name each column once.")
    return Matrix(values[:, start:stop], header[start:] or None)


def _delimiter(line: str) -> str:
    """The separator in a line of numbers, where a comma may also be the decimal mark."""
    for delimiter in ";\t|":
        if delimiter in line.strip():
            return delimiter
    words = line.replace('"', "").split()
    spaced = len(words) > 1 and all(is_missing(word) or number(word.rstrip(",")) is not None for word in words)
    return "," if "," in line and (not spaced or re.search(r"\s,|,\s", line)) else " "


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.strip() if delimiter == " " else line
    return next(split_cells([line], delimiter), (0, []))[1]


def _is_numbers(cells: list[str], least: int) -> bool:
    """Whether this is a row of data, perhaps with a slip in it, and not a title or a header."""
    numbers = sum(number(cell) is not None for cell in cells)
    words = sum(not is_missing(cell) for cell in cells) - numbers
    return numbers >= max(least, words + 1) or (words == 0 and sum(map(bool, cells)) >= least)


def _is_label_row(cells: list[str], rest: Lines, delimiter: str) -> bool:
    """Whether a first row of numbers holds atlas labels: distinct integers, above decimals or in order."""
    labels = [cell for cell in cells if number(cell) is not None]
    if not all(label.isdecimal() for label in labels) or len(set(labels)) < max(len(labels), 2):
        return False
    decimals = any(number(cell) and not cell.lstrip("-").isdecimal() for cell in _cells(rest[0][1], delimiter))
    values = list(map(int, labels))
    return decimals or (values == sorted(values) and (len(values) > 9 or values[-1] - values[0] < len(values)))


def _header(line: str, delimiter: str, width: int) -> list[str]:
    """The names in the line above the numbers, or none if it is a title or a comment."""
    readings = []
    for separator in (delimiter, "\t", ",", " "):
        names = [cell.lstrip("# ") for cell in _cells(line.lstrip("# "), separator)]
        while names and not names[-1]:
            names.pop()
        readings.append(names if sum(map(bool, names)) >= min(width, 2) else [])
    commented = line.startswith("#")
    if delimiter != " " and readings[0] and (not commented or abs(len(readings[0]) - width) < 2):
        return readings[0]
    # Words with spaces between them are names only if there is one for each column.
    widths = (width, width - 1) if line.startswith('"') else (width,)
    return next((names for names in readings if len(names) in widths and (commented or delimiter == " ")), [])


def _values(path: PathLike, lines: Lines, delimiter: str) -> np.ndarray:
    try:  # ten times faster than going cell by cell
        return np.loadtxt([line for _, line in lines], delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
    except ValueError:
        rows = {i: _cells(line, delimiter) for i, line in lines}
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    marks = {mark for cells in rows.values() for cell in cells if cell != "." for mark in ".," if mark in cell}
    values = np.full((len(rows), width), np.nan)
    for row, (line, cells) in zip(values, rows.items(), strict=True):
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} values where other lines have {width}. "
                "If the file is cut short, copy it again; otherwise mend or delete the line."
            )
        for column, cell in enumerate(cells[:width]):
            if is_missing(cell):
                continue
            if (value := number(cell)) is None or ("," in cell and len(marks) == 2):
                raise InputError(
                    f"{path}, line {line}: {cell!r} is not a plain number. "
                    "Use one decimal mark throughout, with no units or thousands separators. "
                    "If the rows start with region names, transpose the file."
                )
            row[column] = value
    return values
