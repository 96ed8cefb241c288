"""A table of regions: their names, label values and coordinates."""

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.listing import Region
from fmridx.sources.reading.cells import fold, is_missing, number
from fmridx.sources.reading.spreadsheets import read_sheet

NAMES = ("name", "region", "region_name", "roi_name", "roi", "label")
LABELS = ("label", "index", "id", "value")


def read_regions_table(path: PathLike) -> list[Region]:
    """The regions in the table's order. Without label values, they are numbered from 1."""
    table = read_sheet(path, NAMES)
    name = str(table.find(*NAMES))
    label = table.find(*(heading for heading in LABELS if table.find(heading) != name))
    axes = [heading for axis in "xyz" if (heading := table.find(axis, f"mni_{axis}", f"{axis}_mni"))]
    if len(axes) in (1, 2):
        table.problems.append(f"{path} has only {' and '.join(axes)}. Give all of x, y and z, or none.")
    regions: list[Region] = []
    seen: set[str | float] = set()
    for position, (line, row) in enumerate(table.rows.items(), 1):
        value = number(row[label]) if label else float(position)
        centre = [number(row[axis]) for axis in axes if not is_missing(row[axis])]
        if not row[name] or value is None or not value.is_integer():
            table.problems.append(f"{path}, line {line}: give the region a name, and a whole number as its label.")
        elif None in centre or len(centre) not in (0, len(axes)):
            table.problems.append(f"{path}, line {line}: give x, y and z as plain numbers, or leave all three blank.")
        elif seen & {value, fold(row[name])}:
            table.problems.append(f"{path}, line {line}: the name or label of {row[name]} is repeated. Keep one.")
        else:
            seen |= {value, fold(row[name])}
            regions.append(Region(int(value), row[name], [x for x in centre if x is not None] or None))
    if table.problems or not regions:
        raise InputError(*table.problems or [f"{path} lists no regions. Give one row a region."])
    return regions
