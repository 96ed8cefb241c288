"""Joining cohorts that are already built."""

from collections import Counter
from dataclasses import dataclass, fields
from pathlib import Path

from fmridx.cohort.columns import order_of, unnamed_regions
from fmridx.cohort.members import Member
from fmridx.cohort.partition import split_families
from fmridx.cohort.tables import read_cells
from fmridx.errors import InputError
from fmridx.files import read_json
from fmridx.folders import COHORTS, STEPS
from fmridx.sources.listing import Listing, Region, Run, Settings, Subject
from fmridx.sources.reading.cells import subject_key
from fmridx.sources.reading.participants import ADDED_LATER, tidy_columns

Orders = dict[str, list[int]]  # by a series' path, its column for each pooled region, where they differ
KINDS = ["none", "matrix", "series", "bold"]  # each can be made from those after it


@dataclass
class Built:
    """A cohort, read back from its outputs."""

    name: str
    summary: Settings
    members: list[Member]
    orders: Orders
    regions: list[Region]
    atlas: Settings  # its series set, which names the atlas if it has one
    excluded: list[list[str]]

    @property
    def named(self) -> bool:
        return [r.name for r in self.regions] != [r.name for r in unnamed_regions(len(self.regions))]


def join_cohorts(name: str, names: list[str], root: Path) -> tuple[Listing, list[Member], Orders]:
    parts = [_read(member, root) for member in names]
    members = [member for part in parts for member in part.members]
    kind = min((part.summary["kind"] for part in parts), key=KINDS.index)
    listing = Listing(f"cohort {name}", kind, [member.subject for member in members])
    listing.simulated = any(part.summary["simulated"] for part in parts)
    listing.counts = [(f"from {part.name}", len(part.members)) for part in parts]
    unlabelled = [part.name for part in parts if not part.summary["labelled"]]
    if 0 < len(unlabelled) < len(parts):
        listing.problems.append(
            f"Cohort {name}: {', '.join(unlabelled)} has no diagnoses. Leave it out, and score it by `transfer`."
        )
    _rename_clashes(listing, parts)
    tidy_columns([subject.columns for subject in listing.subjects])
    if split_families(listing.subjects):  # a family that spans members needs a new split
        for subject in listing.subjects:
            subject.columns["partition"] = ""
    return listing, members, _match_regions(listing, parts)


def _read(name: str, root: Path) -> Built:
    folder, work = root / COHORTS / name, root / STEPS
    summary = read_json(work / "cohorts" / f"{name}.json")
    members = []
    orders: Orders = {}
    for row in read_cells(folder / "subjects.tsv").to_dict("records"):
        scan = read_json(work / "scans" / f"{row['scan']}.json")
        runs = [Run(**{field.name: run[field.name] for field in fields(Run)}) for run in scan["runs"]]
        orders |= {run["path"]: run["columns"] for run in scan["runs"] if run["columns"]}
        columns = {key: text for key, text in row.items() if key not in ("subject", "tr", *ADDED_LATER)}
        subject = Subject(row["subject"], columns, runs, int(row["label"]) if row["label"] else None)
        members.append(Member(subject, scan["kind"], scan["denoise"]))
    regions = [
        Region(int(label), region, list(map(float, centre)) if all(centre) else None, network)
        for label, region, *centre, network in read_cells(folder / "regions.tsv").to_numpy()
    ]
    atlas = read_json(work / "sets" / f"{summary['series']['all']}.json") if regions else {}
    return Built(
        name, summary, members, orders, regions, atlas, read_cells(folder / "excluded.tsv").to_numpy().tolist()
    )


def _rename_clashes(listing: Listing, parts: list[Built]) -> None:
    """Prefix the IDs that several cohorts use. Families that the user named keep their names."""
    uses = Counter(subject_key(subject.id) for subject in listing.subjects)
    for part in parts:
        for subject in (member.subject for member in part.members):
            if uses[subject_key(subject.id)] > 1:
                old, subject.id = subject.id, f"{part.name}:{subject.id}"
                for relative in (m.subject for m in part.members if m.subject.columns["family"] == old):
                    relative.columns["family"] = subject.id
        listing.excluded += [
            (f"{part.name}:{name}" if uses[subject_key(name)] else name, f"in {part.name}: {reason}")
            for name, reason in part.excluded
        ]


def _match_regions(listing: Listing, parts: list[Built]) -> Orders:
    """Take the regions of the best-described member, and bring the others' columns into line."""
    if listing.kind in ("bold", "none") and not all(part.regions for part in parts):
        return {}
    lead = max(parts, key=lambda part: ("atlas" in part.atlas, part.named, any(r.centre for r in part.regions)))
    listing.regions, listing.atlas = lead.regions, lead.atlas.get("atlas")
    orders, problems = {}, []
    for part in parts:
        order = _region_order(part, lead)
        if order is None:
            problems.append(
                f"{listing.origin}: "
                f"the {len(part.regions)} regions of {part.name} are not the {len(lead.regions)} "
                f"of {lead.name}. Give both one atlas, and the same region names or labels."
            )
            continue
        for run in (run for member in part.members for run in member.subject.runs):
            own = part.orders.get(run.path, range(len(order)))
            if (columns := [own[i] for i in order]) != sorted(columns):
                orders[run.path] = columns
    if problems:
        raise InputError(*listing.problems, *problems)
    return orders


def _region_order(part: Built, lead: Built) -> list[int] | None:
    if len(part.regions) != len(lead.regions):
        return None
    in_place = list(range(len(lead.regions)))
    if "atlas" in part.atlas:
        return in_place if all(part.atlas[key] == lead.atlas[key] for key in ("atlas_sha256", "labels")) else None
    if not part.named:
        return in_place
    order = order_of([region.name for region in part.regions], lead.regions)
    labels = [region.label for region in part.regions]
    if order is None and max(labels) > len(labels) + 1:  # an atlas's own values, and no mere count
        return order_of(list(map(str, labels)), lead.regions)
    return order
