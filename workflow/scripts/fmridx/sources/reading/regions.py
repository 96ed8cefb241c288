"""A table of regions: their names, label values, coordinates and networks."""

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.listing import Region
from fmridx.sources.reading.cells import bare, fold, is_missing, number
from fmridx.sources.reading.spreadsheets import Table, read_sheet

NAMES = ("name", "region", "region_name", "roi_name", "label_name", "roi", "label", "names", "labels")
LABELS = ("label", "roi_label", "index", "id", "value", "roi_id", "region_id", "label_id", "number", "roi")
NETWORKS = ("network", "network_label", "network_name", "yeo_network", "yeo_networks7")
BACKGROUND = ("background", "unknown", "unlabeled", "unlabelled", "clearlabel", "none", "outside", "")


def read_regions_table(path: PathLike) -> list[Region]:
    """The regions in the table's order, without the background. Without label values, they are numbered from 1."""
    return read_labelled_regions(path)[0]


def read_labelled_regions(path: PathLike) -> tuple[list[Region], bool]:
    """The same, and whether the table gives label values."""
    table = read_sheet(path, NAMES)
    name = _first(table, NAMES, numeric=False) or str(table.find(*NAMES))
    label = _first(table, tuple(heading for heading in LABELS if table.find(heading) != name), numeric=True)
    network, axes = table.find(*NETWORKS), _axes(table)
    regions: list[Region] = []
    seen: set[str | float] = set()
    for line, row in table.rows.items():
        value = number(row[label]) if label else len(regions) + 1.0
        centre = [number(row[axis]) for axis in axes if not is_missing(row[axis])]
        where, identity = f"{path}, line {line}", value if label else fold(row[name])
        if bare(row[name]) in BACKGROUND and (value == 0 if label else line == min(table.rows)):
            continue
        if bare(row[name]) == "background":
            table.problems.append(f"{where}: the background is not a region. Put it first, with the label 0.")
        elif not row[name] or value is None or not value.is_integer():
            table.problems.append(f"{where}: give the region a name, and a whole number as its label.")
        elif None in centre or len(centre) not in (0, len(axes)):
            table.problems.append(f"{where}: give x, y and z as plain numbers, or leave all three blank.")
        elif identity is None or identity in seen:
            table.problems.append(f"{where}: {row[name]} is repeated. Give each region its own number under `label`.")
        else:
            seen.add(identity)
            regions.append(Region(int(value), row[name], [x for x in centre if x is not None] or None))
            regions[-1].network = row[network] if network and not is_missing(row[network]) else ""
    if table.problems or not regions:
        raise InputError(*table.problems or [f"{path} lists no regions. Give one row a region."])
    return regions, label is not None


def _first(table: Table, headings: tuple[str, ...], numeric: bool) -> str | None:
    """The first of these columns that holds mostly numbers, or mostly not: tools use `label` and `roi` for both."""
    for heading in filter(None, map(table.find, headings)):
        if (2 * sum(number(row[heading]) is not None for row in table.rows.values()) > len(table.rows)) == numeric:
            return heading
    return None


def _axes(table: Table) -> list[str]:
    axes = [heading for axis in "xyz" if (heading := table.find(axis, f"mni_{axis}", f"{axis}_mni", f"{axis}.mni"))]
    if len(axes) in (1, 2):
        table.problems.append(f"{table.path} has only {' and '.join(axes)}. Give all of x, y and z, or none.")
    ras = [heading for axis in "ras" if (heading := table.find(axis))]  # as Schaefer's centroid files have them
    return axes or (ras if len(ras) == 3 else [])
