"""The user's files behind a cohort. Snakemake asks for them at every start, so the imports here are light."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import subject_list_path
from fmridx.sources.listing import Settings
from fmridx.sources.reading.participants import FILE_COLUMNS, locate, read_participants
from fmridx.sources.reading.sidecars import Finder
from fmridx.stamps import stamp, with_sidecars

# Where the readers look in a folder. The rest of a derivatives folder can be huge.
FOLDER_PATTERNS = [
    *(f"{level}*.{ending}" for level in ("", "*/", "sub-*/ses-*/") for ending in ("?sv", "json")),
    "sub-*/func/*",
    "sub-*/ses-*/func/*",
    "atlases/*/*",
    "*/sfnwmrda*",
]


def watched(cohort: Settings) -> str:
    """A digest that changes whenever one of the cohort's files is edited, touched, added or removed."""
    return stamp(cohort_files(cohort), times=True)


def cohort_files(cohort: Settings) -> set[Path]:
    """Each file that the cohort may read. Some need not exist."""
    files: set[Path] = set()
    with suppress(InputError, OSError, RuntimeError):  # the cohort's own job reports what is wrong
        for path in _files(cohort):
            files.add(path)
    return files


def _files(cohort: Settings) -> Iterator[Path]:
    for key in ("sheet", "regions", "atlas", "mask"):
        if cohort[key]:
            yield from with_sidecars(Path(cohort[key]).expanduser())
    if isinstance(cohort["subjects"], str):
        yield subject_list_path(cohort["subjects"])
    if cohort["folder"]:
        for pattern in FOLDER_PATTERNS:
            yield from Path(cohort["folder"]).expanduser().glob(pattern)
    elif cohort["sheet"]:
        table, finder = read_participants(Path(cohort["sheet"]).expanduser(), cohort), Finder()
        for cell in (row[column] for row in table.rows.values() for column in FILE_COLUMNS if row.get(column)):
            yield (path := Path(locate(table, cell)))
            yield from filter(None, [*finder.sidecars(path), finder.outliers(path)])
