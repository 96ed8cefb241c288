"""Matching the columns of each series to the cohort's regions, by name wherever there are names."""

from collections import Counter

from fmridx.cohort.inspection import Inspected
from fmridx.cohort.members import Member
from fmridx.errors import InputError
from fmridx.sources.listing import Region
from fmridx.sources.reading.cells import fold, value_key

Key = str | float


def _key(name: str) -> Key:
    return value_key(fold(name).removeprefix("mean_"))  # AFNI heads label 2001 with `Mean_2001`


def unnamed_regions(count: int) -> list[Region]:
    return [Region(label, f"Region {label}") for label in range(1, count + 1)]


def order_of(names: list[str], regions: list[Region]) -> list[int] | None:
    """Where each region's name or label stands among the names. None if they are other regions."""
    place = {_key(name): i for i, name in enumerate(names)}
    for keys in ([_key(region.name) for region in regions], [float(region.label) for region in regions]):
        if len(names) == len(regions) and place.keys() == set(keys):
            return [place[key] for key in keys] if len(place) == len(names) else _same_order(names, keys)
    return None


def _same_order(names: list[str], keys: list) -> list[int] | None:
    """Names that repeat can be matched only where they stand."""
    return list(range(len(names))) if list(map(_key, names)) == keys else None


def match_columns(members: list[Member], regions: list[Region]) -> list[Region]:
    """Set each run's column order, and return the regions: those given, or else the commonest header's."""
    runs = [run for member in members for run in member.runs]
    if not runs:
        return regions
    headers = Counter(tuple(run.names) for run in runs if run.names)
    usual = list(headers.most_common(1)[0][0]) if headers else []
    given = bool(regions)
    if not given:
        regions = _header_regions(usual) if usual else _regions_by_count(runs)
    # A table may name the columns of files whose own header knows none of its names or labels.
    known = {key for region in regions for key in (_key(region.name), region.label)}
    renamed = len(usual) == len(regions) and known.isdisjoint(map(_key, usual))
    orders = {header: order_of(list(header), regions) for header in headers}
    if renamed:
        orders = {header: order or order_of(list(header), _header_regions(usual)) for header, order in orders.items()}
    all_transposed = not given and sum(run.looks_transposed for run in runs) > len(runs) / 2
    for member in members:
        for run in member.runs:
            try:
                order = _order(run, orders, regions, all_transposed)
                run.columns = None if order == sorted(order) else order
            except InputError as error:
                member.problems += error.problems
    return regions


def _header_regions(names: list[str]) -> list[Region]:
    labelled = all(map(str.isdecimal, names)) and len(set(map(int, names))) == len(names)
    return [Region(int(name) if labelled else i, name) for i, name in enumerate(names, 1)]


def _regions_by_count(runs: list[Inspected]) -> list[Region]:
    widths, lengths = (Counter(sizes) for sizes in ([len(r.filled) for r in runs], [r.length for r in runs]))
    (width, agreeing), *_ = widths.most_common(1)
    if len(lengths) == 1 < len(widths) and agreeing < len(runs) - 1 and runs[0].length < min(widths):
        width = runs[0].length  # it is the rows that agree, so they are the regions
    return unnamed_regions(width)


def _order(
    run: Inspected, orders: dict[tuple[str, ...], list[int] | None], regions: list[Region], all_transposed: bool
) -> list[int]:
    path, width = run.run.path, len(run.filled)
    if (width != len(regions) and run.length == len(regions)) or (all_transposed and run.names is None):
        raise InputError(
            f"{path} looks transposed, with {run.length} rows and {width} columns. Save one row a time point "
            "or, if it is so already, name its columns in a header or a `regions` table."
        )
    order = orders[tuple(run.names)] if run.names else list(range(width))
    if order is not None and width == len(regions):
        return order
    detail = ""
    if run.names:
        keys = set(map(_key, run.names))
        lacking = [region.name for region in regions if keys.isdisjoint({_key(region.name), region.label})]
        detail = f", without {', '.join(lacking[:3])}" + ", ..." * (len(lacking) > 3) if lacking else ""
    raise InputError(
        f"{path} has other regions than the cohort's {len(regions)}: {width} columns{detail}. "
        "Use one atlas for all, with a column of n/a for a region that is not covered."
    )
