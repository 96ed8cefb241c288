"""The table of sources. Its imports are light, because the config is checked against it at every start."""

from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.limits import check_cohort
from fmridx.sources.listing import Listing, Settings
from fmridx.sources.reading.sidecars import describe_runs


class Source(NamedTuple):
    module: str  # holds the function (cohort, study) -> Listing that is named after the source
    needs: tuple[str, ...]
    takes: tuple[str, ...]


SELECTION = ("site", "subjects", "filter", "control", "patient", "tr", "denoise", "regions")
IMAGES = ("atlas", "mask")
HEADINGS = ("group_column", "columns", "missing")
DERIVATIVES = ("sheet", *HEADINGS, "space", "resolution", "task", "session", "entities")
SOURCES = {
    "abide": Source("abide", (), (*SELECTION, *IMAGES, "sample", "scans", "group_column")),
    "adhd200": Source("adhd200", ("site",), (*SELECTION, *IMAGES, "folder", "scans", "parcellation")),
    "cobre": Source("cobre", (), (*SELECTION, *IMAGES, "scans")),
    "sheet": Source("sheet", ("sheet",), (*SELECTION, *IMAGES, *HEADINGS, "scans", "layout")),
    "fmriprep": Source("derivatives", ("folder",), (*SELECTION, *IMAGES, *DERIVATIVES, "scans")),
    "xcpd": Source("derivatives", ("folder",), (*SELECTION, *DERIVATIVES, "parcellation", "scans")),
    "simulated": Source("", (), ("site", "subjects", "filter", "denoise", *IMAGES, "scans")),
    "pooled": Source("", ("cohorts",), ("mask",)),
}
SPECIFIC = {key for source in SOURCES.values() for key in source.needs + source.takes}
UNSET: Settings = {
    "sample": "all",
    "atlas": "aal",
    "group_column": "group",
    "filter": {},
    "columns": {},
    "missing": [],
    "entities": {},
}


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


def collect(
    name: str, cohort: Settings, study: Settings, folder: PathLike, need_regions: bool, need_scans: bool = True
) -> Listing:
    """List a cohort's subjects and fetch their files. A simulation is written under `folder`."""
    from fmridx.sources.naming import name_regions

    simulated = cohort["source"] == "simulated"
    if simulated:
        check_cohort(name, cohort["simulation"]["subjects"], cohort["simulation"]["regions"])
        simulate = import_module("fmridx.sources.simulated").simulate
        cohort = cohort | simulate(cohort, Path(folder)) | {"source": "sheet"}
    source = cohort["source"]
    listing: Listing = getattr(import_module(f"fmridx.sources.{SOURCES[source].module}"), source)(cohort, study)
    listing.simulated = simulated
    if listing.kind == "none" and need_scans:
        raise InputError(
            *listing.problems,
            f"{listing.origin} names no scans. List their paths in a `timeseries` or `bold` column, or name the "
            "column that holds them, as in `columns: {timeseries: HEADING}`.",
        )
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
