"""Matching the columns of each series to the cohort's regions, by name wherever there are names."""

from collections import Counter

from fmridx.cohort.inspection import Inspected
from fmridx.cohort.members import Member
from fmridx.cohort.orientation import transposition
from fmridx.errors import InputError
from fmridx.matching import default_names
from fmridx.sources.known_regions import SCHAEFER_NAME, atlas_of_size, completed, loose_name, named_by_files
from fmridx.sources.listing import Listing, Region
from fmridx.sources.reading.cells import fold, value_key

Key = str | float


def _key(name: str) -> Key:
    return value_key(fold(name).removeprefix("mean_"))  # AFNI heads label 2001 with `Mean_2001`


def unnamed_regions(count: int) -> list[Region]:
    return [Region(label, name) for label, name in enumerate(default_names(count), 1)]


def order_of(names: list[str], regions: list[Region]) -> list[int] | None:
    """Where each region's name or label stands among the names. None if they are other regions."""
    own_names, labels = [region.name for region in regions], [str(region.label) for region in regions]
    for key, wanted in ((_key, own_names), (_key, labels), (loose_name, own_names)):
        given, keys = list(map(key, names)), list(map(key, wanted))
        place = {one: i for i, one in enumerate(given)}
        if given == keys:  # names that repeat can be matched only where they stand
            return list(range(len(keys)))
        if len(place) == len(given) == len(keys) and place.keys() == set(keys):
            return [place[one] for one in keys]
    return None


def match_columns(listing: Listing, members: list[Member]) -> None:
    """Set each run's column order, and the listing's regions: those given, or else the commonest header's."""
    runs = [run for member in members for run in member.runs]
    if problem := _misreading(members, len(listing.regions)):
        others = (f"Subject {m.subject.id}: {problem}" for m in members for problem in m.problems)
        raise InputError(*listing.problems, problem, *others)
    if not runs:
        return
    headers = Counter(tuple(run.names) for run in runs if run.names)
    usual = list(headers.most_common(1)[0][0]) if headers else []
    width = Counter(len(run.filled) for run in runs).most_common(1)[0][0]
    regions = listing.regions = listing.regions or _own_regions(listing, runs, usual, width)
    orders = {header: order_of(list(header), regions) for header in headers}
    if _may_rename(usual, regions):
        orders = {header: order or order_of(list(header), _header_regions(usual)) for header, order in orders.items()}
    for member in members:
        for run in member.runs:
            try:
                order = _order(run, orders, regions)
                run.columns = None if order == sorted(order) else order
            except InputError as error:
                member.problems += error.problems


def _own_regions(listing: Listing, runs: list[Inspected], header: list[str], width: int) -> list[Region]:
    """The regions that the files themselves name."""
    regions = completed(_header_regions(header)) if header else unnamed_regions(width)
    if header and header != [str(label) for label in range(1, width + 1)]:
        return regions
    if named := named_by_files([run.run.path for run in runs], width):
        return named
    if not listing.public and (atlas := atlas_of_size(width)):
        order = "AAL's" if atlas == "aal" else "Schaefer's, in the order of 7 networks"
        listing.notes.append(
            f"The {width} regions are only numbered. If they are {order}, set the cohort's `regions: {atlas}` to get "
            "their names, coordinates and networks."
        )
    return regions


def _may_rename(header: list[str], regions: list[Region]) -> bool:
    """Whether a table may name the columns by position: it shares no key with the header, and nothing gainsays it."""
    keys = {key for region in regions for key in (_key(region.name), region.label)}
    if len(header) != len(regions) or not keys.isdisjoint(map(_key, header)):
        return False
    names = [loose_name(region.name) for region in regions]
    for own, name, region in zip(completed(_header_regions(header)), names, regions, strict=True):
        both_parcels = SCHAEFER_NAME.fullmatch(own.name) and SCHAEFER_NAME.fullmatch(region.name)
        if loose_name(own.name) != name and (both_parcels or loose_name(own.name) in names):
            return False
    return True


def _misreading(members: list[Member], named_regions: int) -> str | None:
    """What only the cohort as a whole can show: that its files' rows are not all time points."""
    owners = {run.run.path: member.subject.id for member in members for run in member.runs}
    runs = [run for member in members for run in member.runs]

    def example(found: list[Inspected]) -> str:
        path = found[0].run.path
        return f"{path} of subject {owners[path]}, like {len(found) - 1} other files,"

    # A table of regions settles the matter if it fits a file's columns and not its rows.
    unsure = [run for run in runs if run.neighbours and not len(run.filled) == named_regions != run.length]
    if 2 * len(unsure) > len(runs) and (sign := transposition([run.neighbours for run in unsure if run.neighbours])):
        return (
            f"{example(unsure)} looks transposed, with {unsure[0].length} rows and {len(unsure[0].filled)} columns: "
            f"{sign}. Set the cohort's `layout: region_by_time` or, if a row is a time point, `layout: time_by_region`."
        )
    starts = Counter(run.first_row for run in runs if len(set(run.first_row)) > 1)
    for first_row, count in starts.most_common(1):
        same = [run for run in runs if run.first_row == first_row]
        if 2 * count > len(runs) and len({run.digests[0].tobytes() for run in same}) > 2:
            return (
                f"{example(same)} starts with the same numbers, which cannot be a time point. "
                "If they are the regions' labels, start that line with #; otherwise delete it."
            )
    return None


def _header_regions(names: list[str]) -> list[Region]:
    labelled = all(map(str.isdecimal, names)) and len(set(map(int, names))) == len(names)
    return [Region(int(name) if labelled else i, name) for i, name in enumerate(names, 1)]


def _order(run: Inspected, orders: dict[tuple[str, ...], list[int] | None], regions: list[Region]) -> list[int]:
    path, width = run.run.path, len(run.filled)
    if width != len(regions) == run.length:
        raise InputError(
            f"{path} looks transposed, with {run.length} time points of {width} regions where the cohort has "
            f"{len(regions)} regions. Save it as the others are or, if all are alike, set `layout: region_by_time`."
        )
    order = orders[tuple(run.names)] if run.names else list(range(width))
    if order is not None and width == len(regions):
        return order
    detail = ""
    if run.names:
        keys = set(map(_key, run.names))
        lacking = [region.name for region in regions if keys.isdisjoint({_key(region.name), region.label})]
        detail = f", without {', '.join(lacking[:3])}" + ", ..." * (len(lacking) > 3) if lacking else ""
        if lacking == [regions[0].name] and regions[0].label == 0:
            detail += ", so the `regions` table may count from 0 where the header counts from 1"
    raise InputError(
        f"{path} has other regions than the cohort's {len(regions)}: {width} columns{detail}. "
        "Use one atlas for all, and for `regions`, with a column of n/a for a region that is not covered."
    )
