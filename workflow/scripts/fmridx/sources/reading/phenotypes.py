"""The phenotype tables of public data sets."""

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import is_formula
from fmridx.sources.reading.missing import without_codes
from fmridx.sources.reading.spreadsheets import read_sheet

Row = dict[str, str]


def read_phenotypes(path: PathLike, required: list[str]) -> list[Row]:
    """The rows, with blanks for unknown values. Required columns take the spelling given here."""
    table = read_sheet(path, required)
    table.problems += [
        f"{path} has no column {name}. Delete it, and check the mirror." for name in required if not table.find(name)
    ]
    if table.problems:
        raise InputError(*table.problems)
    spelling = {table.find(name): name for name in required}
    rows: list[Row] = [{} for _ in table.rows]
    for name in table.headings:
        for row, text in zip(rows, without_codes([row[name] for row in table.rows.values()]), strict=True):
            row[spelling.get(name, name)] = "" if is_formula(text) else text
    return rows
