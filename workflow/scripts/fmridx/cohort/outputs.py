"""Writing a checked cohort: its tables, and the label-free files that later jobs depend on."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from fmridx.cohort.acquisition import describe_acquisition
from fmridx.cohort.masks import Brain
from fmridx.cohort.members import Member
from fmridx.cohort.tables import write_rows
from fmridx.files import checksum, digest, whole, write_json
from fmridx.folders import COHORTS, STEPS
from fmridx.sources.listing import Listing, Settings


def subject_cells(members: list[Member], simulated: bool) -> pd.DataFrame:
    """The subject table, as text."""
    rows = []
    for member in members:
        subject = member.subject
        ours = {
            "subject": subject.id,
            "group": subject.columns.get("group", ""),
            "label": "" if subject.label is None else str(subject.label),
            **{name: subject.columns[name] for name in ("site", "family", "partition")},
            "scan": digest(member.scan()),
            "time_points": str(member.time_points),
            "tr": str(member.tr or ""),
            "runs": str(len(member.runs)),
            "scrubbed": str(member.scrubbed),
            "empty_regions": str(len(member.empty_columns)),
            "empty_labels": " ".join(map(str, member.empty_columns)),
            "simulated": str(simulated).lower(),
            **{name: subject.columns.get(name, "") for name in ("age", "sex", "motion")},
        }
        rows.append(ours | {name: text for name, text in subject.columns.items() if name not in ours})
    return pd.DataFrame(rows).fillna("")


def write_cohort(name: str, listing: Listing, members: list[Member], masks: dict[str, Brain], root: Path) -> None:
    folder, cells = root / COHORTS / name, subject_cells(members, listing.simulated)
    regions = [
        (region.label, region.name, *(region.centre or ("", "", "")), region.network) for region in listing.regions
    ]
    inputs = [(m.subject.id, *entry) for m in members for run in m.runs for entry in run.checksums.items()]
    write_rows(folder / "excluded.tsv", ["subject", "reason"], listing.excluded)
    write_rows(folder / "counts.tsv", ["step", "subjects"], listing.counts)
    write_rows(folder / "regions.tsv", ["label", "name", "x", "y", "z", "network"], regions)
    write_rows(folder / "inputs.tsv", ["subject", "file", "sha256"], inputs)
    write_rows(folder / "subjects.tsv", list(cells.columns), cells.to_numpy().tolist())
    write_json(folder / "acquisition.json", acquisition := describe_acquisition(listing, members))
    for note in acquisition["notes"]:
        print(f"Cohort {name}: {note}", file=sys.stderr)
    manifest = _store_parts(listing, members, masks, root / STEPS) | {"digests": _store_digests(members, root)}
    write_json(root / STEPS / "cohorts" / f"{name}.json", manifest)


def _store(folder: Path, content: Settings) -> str:
    """Write the content under its own digest, unless it is there already, and return the digest."""
    name = digest(content)
    if not (path := folder / f"{name}.json").exists():
        write_json(path, content)
    return name


def _store_digests(members: list[Member], root: Path) -> str:
    """Write the runs' digests under a name that their content decides, and return the path within the study."""
    found = [(row, one) for row, member in enumerate(members) for seen in member.runs for one in seen.digests]
    rows, digests = np.array([row for row, _ in found], int), np.array([one for _, one in found])
    path = f"{STEPS}/digests/{digest([rows.tolist(), digests.tobytes().hex()])}.npz"
    if not (root / path).exists():
        with whole(root / path) as partial:
            np.savez(partial, digests=digests, rows=rows)
    return path


def _store_parts(listing: Listing, members: list[Member], masks: dict[str, Brain], work: Path) -> Settings:
    scans: dict[str, list[str]] = {"all": [], "train": [], "holdout": []}
    for member in members:
        scan = _store(work / "scans", member.scan())
        for part in scans.keys() & {"all", member.subject.columns["partition"]}:
            scans[part].append(scan)
    atlas = {}
    if listing.atlas:
        labels = [region.label for region in listing.regions]
        atlas = {"atlas": listing.atlas, "atlas_sha256": checksum(listing.atlas), "labels": labels}
    images = [np.prod(run.brain.grid.shape) * run.length for m in members for run in m.runs if run.brain]
    return {
        "kind": listing.kind,
        "simulated": listing.simulated,
        "labelled": members[0].subject.label is not None,
        "n_regions": len(listing.regions),
        "time_points": max(member.time_points for member in members),
        "samples": sum(member.time_points for member in members),
        "largest_image": int(max(images, default=0)),
        "band_passed": any(run.low_passed for member in members for run in member.runs),
        "scans": scans,
        "sets": {part: _store(work / "sets", {"scans": ids}) for part, ids in scans.items()},
        "series": {
            part: _store(work / "sets", {"scans": ids} | atlas) for part, ids in scans.items() if listing.regions
        },
        "masks": {part: mask.save(work / "masks") for part, mask in masks.items()},
        "voxels": max((int(mask.voxels.sum()) for mask in masks.values()), default=0),
    }
