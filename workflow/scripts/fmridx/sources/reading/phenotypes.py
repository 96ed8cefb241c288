"""The phenotype tables of public data sets."""

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.cells import is_formula
from fmridx.sources.reading.spreadsheets import read_sheet

Row = dict[str, str]
UNKNOWN = {"-9999", "-9999.0", "-999", "-999.0", "n/a", "nan"}


def read_phenotypes(path: PathLike, required: list[str]) -> list[Row]:
    """The rows, with blanks for unknown values. Required columns take the spelling given here."""
    table = read_sheet(path, required)
    table.problems += [
        f"{path} has no column {name}. Delete it, and check the mirror." for name in required if not table.find(name)
    ]
    if table.problems:
        raise InputError(*table.problems)
    spelling = {table.find(name): name for name in required}
    return [
        {
            spelling.get(name, name): "" if text.lower() in UNKNOWN or is_formula(text) else text
            for name, text in row.items()
        }
        for row in table.rows.values()
    ]
