"""Numbers in delimited text, with or without a header, row names, titles and comments."""

import re
from collections import Counter

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import is_missing, number
from fmridx.sources.reading.numbers import Numbers, label_row
from fmridx.sources.reading.spreadsheets import split_cells

Lines = list[tuple[int, str]]  # each line's number and text
COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's #DIV/0!
ROWS_BELOW_LABELS = 3  # enough to show whether the data have decimals
HEADER_ROWS = 3  # a header may span several, such as networks, names and units


def parse_delimited(path: PathLike, lines: Lines) -> Numbers:
    plain = [(i, line) for i, line in lines if not COMMENT.match(line)]
    typical = plain[len(plain) // 2][1] if plain else ""
    delimiter = _delimiter(typical)
    cells = _cells(typical, delimiter) or [""]
    skip = int(number(cells[0]) is None and not is_missing(cells[0]))  # a row's name
    least = min(2 - skip, len(cells))
    rows = (_cells(line, delimiter)[skip:] for _, line in plain)
    start = next((k for k, cells in enumerate(rows) if _is_numbers(cells, least)), None)
    if start is None or len(plain) - start < 2:
        raise InputError(f"{path} has no rows of numbers. Give one row a time point and one column a region.")
    body = plain[start:]
    top, second = (_cells(line, delimiter) for _, line in body[:2])
    if header := _labels(top, body[1 : 1 + ROWS_BELOW_LABELS], delimiter):
        values, row_names = parse_rows(path, body[1:], delimiter, may_be_named=True)
    else:
        values, row_names = parse_rows(path, body, delimiter, may_be_named=True)
        header = _header([line for i, line in lines if i < body[0][0]], delimiter, values.shape[1])
    # Separators at either end of the lines, with no name above them, open no column.
    filled = ~np.isnan(values).all(axis=0)
    used = [i for i in range(len(filled)) if filled[i] or any(second[i : i + 1] + header[i : i + 1])] or [0]
    start, stop = 1 if row_names else used[0] if header else 0, used[-1] + 1
    if header and len(header) == stop - 1:
        header = ["", *header]  # R heads no column of row names
    if header and len(header) != stop:
        raise InputError(f"{path} has {len(header)} names in its header, over {stop} columns. Name each column once.")
    return Numbers(values[:, start:stop], header[start:] or None, row_names)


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
    """Whether this is a row of data, perhaps with a slip in it, and not a title, a header or units."""
    numbers = sum(number(cell) is not None for cell in cells)
    words = sum(not is_missing(cell) for cell in cells) - numbers
    return numbers >= max(least, words + 1) or (words == 0 and sum(bool(cell.strip("-–—")) for cell in cells) >= least)


def _labels(top: list[str], below: Lines, delimiter: str) -> list[str]:
    """The header, if the first row of numbers holds atlas labels."""
    if any((number(cell) or 0) % 1 for cell in top):
        return []
    rows = [top, *((_cells(line, delimiter) + [""] * len(top))[: len(top)] for _, line in below)]
    labels = label_row(np.array([list(map(number, row)) for row in rows], float))
    return _trimmed([label or cell for label, cell in zip(labels, top, strict=True)]) if labels else []


def _trimmed(names: list[str]) -> list[str]:
    return names[: max((i + 1 for i, name in enumerate(names) if name), default=0)]


def _header(above: list[str], delimiter: str, width: int) -> list[str]:
    """The names above the numbers. Of several rows, that which best tells the columns apart: units repeat."""
    rows = [_names(line, delimiter, width) for line in reversed(above[-HEADER_ROWS:])]
    if not rows or len(set(rows[0])) == len(rows[0]) > 0:
        return rows[0] if rows else []
    fitting = [names for names in rows[1:] if abs(len(names) - width) < 2]
    return max([rows[0], *fitting], key=lambda names: len(set(names)))


def _names(line: str, delimiter: str, width: int) -> list[str]:
    """The names in a line above the numbers, or none if it is a title or a comment."""
    readings = []
    for separator in (delimiter, "\t", ",", " "):
        names = _trimmed([cell.lstrip("# ") for cell in _cells(line.lstrip("# "), separator)])
        readings.append(names if sum(map(bool, names)) >= min(width, 2) else [])
    commented = line.startswith("#")
    if delimiter != " " and readings[0] and (not commented or abs(len(readings[0]) - width) < 2):
        return readings[0]
    # Words with spaces between them are names only if there is one for each column.
    widths = (width, width - 1) if line.startswith('"') else (width,)
    return next((names for names in readings if len(names) in widths and (commented or delimiter == " ")), [])


def parse_rows(
    path: PathLike, lines: Lines, delimiter: str, may_be_named: bool = False
) -> tuple[np.ndarray, list[str] | None]:
    """The (row, column) values and, if every row starts with a word, those words. Their column is then NaN."""
    try:  # ten times faster than going cell by cell
        texts = [line for _, line in lines]
        return np.loadtxt(texts, delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2), None
    except ValueError:
        rows = {i: _cells(line, delimiter) for i, line in lines}
    starts = [cells[0] if cells else "" for cells in rows.values()]
    named = may_be_named and all(number(cell) is None for cell in starts) and not all(map(is_missing, starts))
    if named:
        rows = {i: ["", *cells[1:]] for i, cells in rows.items()}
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
            value = float(cell) if cell.lower() in ("inf", "-inf") else number(cell)
            if value is None or ("," in cell and len(marks) == 2):
                raise InputError(
                    f"{path}, line {line}: {cell!r} is not a plain number. "
                    "Use one decimal mark throughout, with no units or thousands separators."
                )
            row[column] = value
    return values, starts if named else None
