"""The table of sources. Its imports are light, because `watched` runs while Snakemake plans."""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fmridx.errors import InputError
from fmridx.files import PathLike, digest
from fmridx.sources.choosing.selection import subject_list_path
from fmridx.sources.listing import Listing, Settings
from fmridx.sources.reading.participants import FILE_COLUMNS, locate, read_participants
from fmridx.sources.reading.sidecars import Finder, describe_runs


class Source(NamedTuple):
    module: str  # holds the function (cohort, study) -> Listing that is named after the source
    needs: tuple[str, ...]
    takes: tuple[str, ...]


SELECTION = ("site", "subjects", "filter", "control", "patient", "tr", "denoise", "regions")
IMAGES = ("atlas", "mask")
DERIVATIVES = ("sheet", "group_column", "space", "resolution", "task", "session", "entities")
SOURCES = {
    "abide": Source("abide", (), (*SELECTION, *IMAGES, "sample", "scans")),
    "adhd200": Source("adhd200", ("site",), (*SELECTION, *IMAGES, "folder", "scans")),
    "cobre": Source("cobre", (), (*SELECTION, *IMAGES, "scans")),
    "sheet": Source("sheet", ("sheet",), (*SELECTION, *IMAGES, "group_column", "scans", "layout")),
    "fmriprep": Source("derivatives", ("folder",), (*SELECTION, *IMAGES, *DERIVATIVES, "scans")),
    "xcpd": Source("derivatives", ("folder",), (*SELECTION, *DERIVATIVES, "parcellation", "scans")),
    "simulated": Source("", (), ("site", "subjects", "filter", "denoise", *IMAGES, "scans")),
    "pooled": Source("", ("cohorts",), ("mask",)),
}
SPECIFIC = {key for source in SOURCES.values() for key in source.needs + source.takes}
UNSET: Settings = {"sample": "all", "atlas": "aal", "group_column": "group", "filter": {}, "entities": {}}


def misplaced_settings(name: str, cohort: Settings) -> list[str]:
    """The keys of its source that a cohort lacks, and those of other sources that it sets."""
    kind = cohort["source"]
    source = SOURCES[kind]
    given = {key for key in SPECIFIC if cohort[key] not in (None, UNSET.get(key))}
    problems = [
        f"Cohort {name}: the source `{kind}` needs `{key}`. Add it." for key in source.needs if key not in given
    ]
    problems += [
        f"Cohort {name}: `{key}` does not apply to the source `{kind}`. Remove it."
        for key in sorted(given - {*source.needs, *source.takes})
    ]
    return problems


def collect(name: str, cohort: Settings, study: Settings, folder: PathLike, need_regions: bool) -> Listing:
    """List a cohort's subjects and fetch their files. A simulation is written under `folder`."""
    from fmridx.sources.naming import name_regions

    simulated = cohort["source"] == "simulated"
    if simulated:
        simulate = import_module("fmridx.sources.simulated").simulate
        cohort = cohort | simulate(cohort, Path(folder)) | {"source": "sheet"}
    source = cohort["source"]
    listing: Listing = getattr(import_module(f"fmridx.sources.{SOURCES[source].module}"), source)(cohort, study)
    listing.simulated = simulated
    if cohort["denoise"] is not None:
        listing.denoise = cohort["denoise"]
    for run in (run for subject in listing.subjects for run in subject.runs):
        run.tr = run.tr or cohort["tr"]
    if not listing.public:
        describe_runs(listing)
    if cohort["scans"] not in (None, "bold" if listing.kind == "bold" else "series"):
        listing.problems.append(f"Cohort {name}: the source `{source}` has no `scans: {cohort['scans']}`. Remove it.")
    if listing.kind != "bold" and not simulated and (cohort["mask"] or cohort["atlas"].lower() not in ("aal", "none")):
        listing.problems.append(
            f"Cohort {name}: `atlas` and `mask` apply only to 4D scans. Remove them; `regions` names the "
            "columns of series, and `abide.atlas` chooses ABIDE's."
        )
    try:
        name_regions(listing, cohort, study, need_regions)
    except InputError as error:
        raise InputError(*listing.problems, *error.problems) from None
    return listing


def watched(cohort: Settings) -> str:
    """A digest that changes with the size or time of any of the user's own input files."""
    stamps: dict[str, list[int] | None] = {}
    with suppress(InputError, OSError, RuntimeError):  # the cohort's own job reports what is wrong
        for path in _own_files(cohort):
            stamps[str(path)] = None
            with suppress(OSError, ValueError):
                status = path.stat()
                stamps[str(path)] = [status.st_size, status.st_mtime_ns]
    return digest(stamps)


def _own_files(cohort: Settings) -> Iterator[Path]:
    paths = {key: Path(cohort[key]).expanduser() for key in ("sheet", "regions", "atlas", "mask") if cohort[key]}
    yield from paths.values()
    if "atlas" in paths:
        yield Path(str(paths["atlas"]).removesuffix(".gz").removesuffix(".nii") + ".tsv")
    if isinstance(cohort["subjects"], str):
        yield subject_list_path(cohort["subjects"])
    files: list[Path] = []
    if cohort["folder"]:
        sidecars = ("*.json", "sub-*/*.json", "sub-*/ses-*/*.json")
        patterns = ("*.?sv", *sidecars, "sub-*/func/*", "sub-*/ses-*/func/*", "*/sfnwmrda*")
        files = [path for pattern in patterns for path in Path(cohort["folder"]).expanduser().glob(pattern)]
    elif "sheet" in paths:
        table, finder = read_participants(paths["sheet"]), Finder()
        files = [Path(locate(table, row[c])) for row in table.rows.values() for c in FILE_COLUMNS if row.get(c)]
        files += [beside for path in files for beside in (*finder.sidecars(path), finder.outliers(path)) if beside]
    yield from files
