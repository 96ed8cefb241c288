"""fMRIPrep and XCP-D derivative folders, with a participants table."""

from collections import defaultdict
from pathlib import Path

from fmridx.errors import InputError
from fmridx.files import read_json
from fmridx.sources.choosing.selection import select
from fmridx.sources.listing import Listing, Run, Settings, Subject
from fmridx.sources.reading.bids import BOLD, choose, companion, entities, fmriprep_files, in_order
from fmridx.sources.reading.cells import subject_key
from fmridx.sources.reading.participants import merge_rows, read_participants


def fmriprep(cohort: Settings, study: Settings) -> Listing:
    files = _functional_files(cohort)
    scans = [path for path in files if path.name.endswith(BOLD) and "echo" not in entities(path)]
    runs = {}
    for path in choose(_found(scans, cohort, f"*{BOLD[0]}"), cohort, cohort["folder"]):
        mask, confounds = fmriprep_files(path, list(path.parent.iterdir()))
        runs[path] = Run(str(path), None, mask, confounds)
    return _listing("bold", runs, cohort, denoise=True)


def xcpd(cohort: Settings, study: Settings) -> Listing:
    files = _functional_files(cohort)
    series = [p for p in files if p.name.endswith("_timeseries.tsv") and entities(p).get("stat", "mean") == "mean"]
    chosen = choose(
        _found([p for p in series if "atlas" in entities(p)], cohort, "*_timeseries.tsv"), cohort, cohort["folder"]
    )
    runs = {}
    for path in chosen:
        if not any(entities(path).items() < entities(other).items() for other in chosen if other.parent == path.parent):
            # Otherwise this file is XCP-D's own concatenation of the runs beside it.
            motion = companion(path, list(path.parent.iterdir()), ("_motion.tsv",))
            runs[path] = Run(str(path), confounds=motion)
    return _listing("series", runs, cohort, denoise=False)


def _functional_files(cohort: Settings) -> list[Path]:
    folder = Path(cohort["folder"]).expanduser()
    return in_order([*folder.glob("sub-*/func/sub-*"), *folder.glob("sub-*/ses-*/func/sub-*")])


def _found(paths: list[Path], cohort: Settings, pattern: str) -> list[Path]:
    if not paths:
        raise InputError(
            f"{cohort['folder']} holds no sub-*/[ses-*/]func/{pattern}. "
            "Set `folder` to the one with the `sub-` folders."
        )
    return paths


def _sidecar_tr(path: Path) -> float | None:
    """The repetition time in the sidecar of this run's image."""
    own = entities(path)
    for sidecar in sorted(path.parent.glob("sub-*_bold*.json")):
        if all(entities(sidecar).get(key) == own.get(key) for key in ("task", "acq", "dir", "run")):
            try:
                return float(read_json(sidecar)["RepetitionTime"])
            except KeyError:
                continue
            except (ValueError, TypeError):
                raise InputError(f"{sidecar} gives no valid RepetitionTime. Mend it, or set `tr`.") from None
    return None


def _listing(kind: str, runs: dict[Path, Run], cohort: Settings, denoise: bool) -> Listing:
    path = Path(cohort["sheet"] or Path(cohort["folder"], "participants.tsv")).expanduser()
    if not path.exists():
        raise InputError(f"{path} does not exist. Set `sheet` to the participants table, with each subject's group.")
    table = read_participants(path, cohort["group_column"])
    listing = Listing(str(path), kind, merge_rows(table), denoise=denoise, problems=table.problems)
    by_subject: dict[str, list[Run]] = defaultdict(list)
    for scan, run in runs.items():
        run.tr = cohort["tr"] or _sidecar_tr(scan)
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
