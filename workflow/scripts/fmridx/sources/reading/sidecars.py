"""What the names of a run's files, and the files beside them, say of it: its TR, space, atlas and outliers."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fmridx.errors import InputError
from fmridx.files import read_json
from fmridx.sources.listing import Listing, Run
from fmridx.sources.reading.bids import ACQUIRED, entities, in_order

PROTOCOL = ("acq", "ce", "rec", "echo")
LONGEST_TR = 30  # seconds
SIDECARS, OUTLIERS = ("_bold.json", "_bold.dtseries.json"), ("_outliers.tsv",)


def sidecar_of(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz")).with_suffix(".json")


def read_sidecar(path: Path) -> dict[str, Any]:
    """Empty if the file holds something else, such as a list of names."""
    try:
        content = read_json(path)
    except (OSError, ValueError):
        raise InputError(f"{path} cannot be read as a JSON sidecar. Mend it, or remove it.") from None
    return content if isinstance(content, dict) else {}


def sidecar_tr(path: Path) -> float | None:
    """The repetition time in seconds, if the sidecar has one."""
    if (given := read_sidecar(path).get("RepetitionTime")) is None:
        return None
    if str(given).replace(".", "", 1).isdecimal() and 0 < float(given) <= LONGEST_TR:
        return float(given)
    raise InputError(f"{path}: the RepetitionTime {given!r} is not a number of seconds. Mend it, or set `tr`.")


class Finder:
    """Finds the files that describe a run. Each folder is listed once, since it may hold 10,000 runs."""

    def __init__(self) -> None:
        self._listed: dict[Path, dict[str | None, list[Path]]] = {}

    def sidecars(self, scan: Path) -> list[Path]:
        """The scan's own sidecar, then those that it inherits from in BIDS, the nearest first."""
        own = [sidecar_of(scan)] if scan.name and sidecar_of(scan).is_file() else []
        return [*own, *self._describing(scan, SIDECARS)]

    def outliers(self, scan: Path) -> Path | None:
        """XCP-D's marks of the volumes that moved too far, if XCP-D may have written this scan."""
        denoised = scan.name.endswith(("_timeseries.tsv", ".ptseries.nii")) or "_desc-denoised" in scan.name
        found = self._describing(scan, OUTLIERS) if denoised else []
        return next((path for path in found if _acquired(path) == _acquired(scan)), None)

    def _describing(self, scan: Path, endings: tuple[str, ...]) -> Iterator[Path]:
        own = _acquired(scan)
        if "sub" not in own:
            return
        in_bids = scan.parent.name == "func"
        for folder in scan.absolute().parents[: 3 + ("ses" in own) if in_bids else 1]:
            files = self._by_subject(folder)
            fitting = [path for path in files[own["sub"]] + files[None] if _acquired(path).items() <= own.items()]
            yield from sorted((p for p in fitting if p.name.endswith(endings)), key=lambda p: -len(_acquired(p)))

    def _by_subject(self, folder: Path) -> dict[str | None, list[Path]]:
        if folder not in self._listed:
            self._listed[folder] = defaultdict(list)
            for path in in_order([path for ending in SIDECARS + OUTLIERS for path in folder.glob(f"[!.]*{ending}")]):
                if _acquired(path):
                    self._listed[folder][entities(path).get("sub")].append(path)
        return self._listed[folder]


def _acquired(path: Path) -> dict[str, str]:
    return {key: value for key, value in entities(path).items() if key in ACQUIRED}


def describe_runs(listing: Listing) -> None:
    """Fill in what a lab's files say of its runs. A `tr` in the sheet or the config comes before a sidecar's."""
    finder, overruled, protocols = Finder(), [], set()
    for subject in listing.subjects:
        for run in subject.runs:
            path = Path(run.path)
            named = entities(path)
            run.space, run.atlas = named.get("space"), named.get("atlas")
            if run.space and "cohort" in named:  # a template for one range of ages
                run.space += f":cohort-{named['cohort']}"
            protocols.add("_".join(f"{key}-{named[key]}" for key in PROTOCOL if key in named) or "unmarked")
            run.outliers = str(outliers) if (outliers := finder.outliers(path)) else None
            try:
                stated = next(filter(None, map(sidecar_tr, finder.sidecars(path))), None)
            except InputError as error:
                listing.problems += [] if run.tr else [f"Subject {subject.id}: {error}"]
                continue
            if _differ(run, stated):
                overruled.append(f"{subject.id} ({run.tr:g} s against {stated:g} s)")
            run.tr = run.tr or stated
    if len(protocols) > 1:
        listing.notes.append(f"The scans' names show different protocols: {', '.join(sorted(protocols))}.")
    if overruled:
        listing.notes.append(
            f"The `tr` that was set overrules another in the sidecars of {len(overruled)} runs, such as {overruled[0]}."
        )


def _differ(run: Run, stated: float | None) -> bool:
    return bool(run.tr and stated and abs(run.tr - stated) > 0.01 * stated)
