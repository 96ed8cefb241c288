"""fMRIPrep and XCP-D derivative folders, with a participants table."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import select
from fmridx.sources.listing import Listing, Run, Settings, Subject
from fmridx.sources.reading.bids import (
    BOLD,
    choose,
    companion,
    entities,
    fmriprep_files,
    in_order,
    is_preprocessed,
    version,
)
from fmridx.sources.reading.cells import subject_key
from fmridx.sources.reading.participants import merge_rows, read_participants


def fmriprep(cohort: Settings, study: Settings) -> Listing:
    scans = _find(cohort, is_preprocessed, f"*{BOLD[0]}")
    runs = {}
    for path in choose(scans, cohort, for_atlas=True):
        mask, confounds = fmriprep_files(path, list(path.parent.iterdir()))
        runs[path] = Run(str(path), None, mask, confounds)
    return _listing("bold", runs, cohort, denoise=True)


def xcpd(cohort: Settings, study: Settings) -> Listing:
    chosen = choose(_find(cohort, _is_region_means, "*_timeseries.tsv"), cohort, for_atlas=False)
    runs = {}
    for _, in_folder in groupby(chosen, lambda path: path.parent):
        beside = list(in_folder)
        for path in beside:
            if not any(_joins(path, other) for other in beside):
                motion = companion(path, list(path.parent.iterdir()), ("_motion.tsv",))
                runs[path] = Run(str(path), confounds=motion)
    return _listing("series", runs, cohort, denoise=False)


def _is_region_means(path: Path) -> bool:
    named = entities(path)
    return path.name.endswith("_timeseries.tsv") and "atlas" in named and named.get("stat", "mean") == "mean"


def _joins(path: Path, other: Path) -> bool:
    """Whether this file is XCP-D's own concatenation of runs, of which the other is one."""
    return version(path) == version(other) and entities(path).items() < entities(other).items()


def _find(cohort: Settings, wanted: Callable[[Path], bool], pattern: str) -> list[Path]:
    folder = Path(cohort["folder"]).expanduser()
    files = in_order([*folder.glob("sub-*/func/sub-*"), *folder.glob("sub-*/ses-*/func/sub-*")])
    if found := list(filter(wanted, files)):
        return found
    remedy = (
        f"Its files, such as {files[0].name}, are of other kinds. Set `folder` to the outputs of a full run of the "
        "tool, or list your files in a subject sheet."
        if files
        else "Set `folder` to the one with the `sub-` folders."
    )
    raise InputError(f"{cohort['folder']} holds no sub-*/[ses-*/]func/{pattern}. {remedy}")


def _listing(kind: str, runs: dict[Path, Run], cohort: Settings, denoise: bool) -> Listing:
    path = Path(cohort["sheet"] or Path(cohort["folder"], "participants.tsv")).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Set `sheet` to the participants table, with each subject's group.")
    table = read_participants(path, cohort)
    listing = Listing(str(path), kind, merge_rows(table), denoise=denoise, problems=table.problems)
    by_subject: dict[str, list[Run]] = defaultdict(list)
    for scan, run in runs.items():
        by_subject[subject_key(entities(scan)["sub"])].append(run)
    listed = {subject_key(subject.id) for subject in listing.subjects}
    strangers = sorted(
        {f"sub-{entities(scan)['sub']}" for scan in runs if subject_key(entities(scan)["sub"]) not in listed}
    )
    listing.excluded += [(name, f"has scans, but no row in {path}") for name in strangers]
    select(listing, cohort)

    def attach(subject: Subject) -> str | None:
        subject.runs = by_subject[subject_key(subject.id)]
        return None if subject.runs else f"no scan in {cohort['folder']}"

    listing.exclude("with files", attach)
    return listing
