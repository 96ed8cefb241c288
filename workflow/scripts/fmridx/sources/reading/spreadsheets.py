"""Tables as people save them: delimited text or xlsx, with titles, gaps and stray spaces."""

import csv
import gzip
import io
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import heading_key

Line = tuple[int, list[str]]  # a line's number and its cells
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
LARGEST_TEXT = 256  # megabytes
PADDING = " \t\r\n\xa0\u200b\u202f\ufeff"


@dataclass
class Table:
    path: Path
    headings: list[str]
    rows: dict[int, dict[str, str]] = field(default_factory=dict)  # by line number
    problems: list[str] = field(default_factory=list)

    def find(self, *names: str) -> str | None:
        """The heading, as typed, of the first of these columns that the table has."""
        typed = {heading_key(heading): heading for heading in self.headings}
        return next((typed[key] for key in map(heading_key, names) if key in typed), None)


def read_text(path: PathLike) -> str:
    """The file's text, with `\\n` for every kind of line end."""
    try:
        with gzip.open(path) if str(path).endswith(".gz") else Path(path).open("rb") as stream:
            content = b"".join(islice(iter(partial(stream.read, 2**20), b""), LARGEST_TEXT + 1))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Correct the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read ({error}). Check the path, or copy it again.") from None
    if len(content) > LARGEST_TEXT * 2**20:
        raise InputError(
            f"{path} holds over {LARGEST_TEXT} MB, the limit for text. If it is a series, save it as .npy."
        )
    # With one byte to judge by, no reading looks odd, so the first encoding that fits the whole file wins.
    readings = from_bytes(
        content, steps=1, chunk_size=1, threshold=1e9, cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    text = str(readings.best() or "")
    if not text.strip() or "\0" in text:
        raise InputError(f"{path} is empty or is not text. Save it again as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_cells(lines: Iterable[str], delimiter: str) -> Iterator[Line]:
    """The lines that hold anything, cut into trimmed cells."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip(PADDING) for cell in row]
        if any(cells):
            yield reader.line_num, cells


def read_sheet(path: PathLike, landmarks: Collection[str]) -> Table:
    """Read a table whose header is known by holding one of the `landmarks`. Nameless columns keep a
    heading only if they come first, where it is the empty string."""
    table = find_table(path, landmarks)
    if table is None:
        first = next(iter(landmarks))
        raise InputError(f"{path} has no column named {first!r}. Add a header row that names it.")
    return table


def find_table(path: PathLike, landmarks: Collection[str]) -> Table | None:
    keys = set(map(heading_key, landmarks))
    headers = [
        (sum(map(bool, cells)), lines[i:])
        for lines in _readings(Path(path))
        for i, (_, cells) in enumerate(lines[:30])
        if keys & set(map(heading_key, cells))
    ]
    if not headers:
        return None
    # A title may hold a landmark too, but the header is wider.
    _, lines = max(headers, key=lambda header: header[0])
    return _table(Path(path), lines)


def _readings(path: Path) -> list[list[Line]]:
    """Each way to read the file: one a worksheet, or one a delimiter."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _worksheets(path)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files are not read. Save it as .xlsx, .csv or .tsv.")
    text = read_text(path)
    delimiters = [delimiter for delimiter in "\t;,|" if delimiter in text] or ["\t", " "]
    try:
        return [list(split_cells(io.StringIO(text), delimiter)) for delimiter in delimiters]
    except csv.Error:
        raise InputError(f'{path} has a quotation mark (") that is never closed. Remove it.') from None


def _worksheets(path: Path) -> list[list[Line]]:
    import openpyxl  # slow to import, and seldom needed

    try:
        book, typed = (openpyxl.load_workbook(path, data_only=computed) for computed in (True, False))
    except Exception as error:  # the archive, its XML and openpyxl each raise their own kinds
        raise InputError(f"{path} cannot be read as a workbook ({error}). Check the path, or save it again.") from None

    def text(cell: Any) -> str:
        """A formula that was never computed stays as typed, and is refused like any other."""
        uncomputed = cell.value is None and cell.data_type == "n"
        value = typed[cell.parent.title][cell.coordinate].value if uncomputed else cell.value
        return "" if value is None else str(value).strip(PADDING)

    visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
    sheets = [[list(map(text, row)) for row in sheet.rows] for sheet in visible]
    return [[(line, cells) for line, cells in enumerate(rows, 1) if any(cells)] for rows in sheets]


def _table(path: Path, lines: list[Line]) -> Table:
    (_, header), *body = lines
    named = {i: heading for i, heading in enumerate(header) if heading or i == 0}
    keys = [heading_key(heading) for heading in named.values()]
    if repeated := sorted({key for key in keys if keys.count(key) > 1}):
        raise InputError(f"{path} has more than one column named {', '.join(repeated)}. Keep one of each.")
    table, width = Table(path, list(named.values())), max(named) + 1
    for line, cells in body:
        if cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[max(width, len(header)) :]):
            table.problems.append(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings. "
                "Quote any cell that holds the separator, such as a decimal comma in a comma-separated file."
            )
        elif any(_swallows_rows(cell, width) for cell in cells):
            table.problems.append(f'{path}, before line {line}: a quotation mark (") is never closed. Remove it.')
        else:
            table.rows[line] = {heading: cells[i] if i < len(cells) else "" for i, heading in named.items()}
    return table


def _swallows_rows(cell: str, width: int) -> bool:
    later_lines = cell.partition("\n")[2]
    return any(later_lines.count(delimiter) >= max(width - 1, 2) for delimiter in "\t;,")
