"""Refusing a cohort that is beyond the limits from a glance at its first files, and not after reading them all."""

import math

from fmridx.cohort.masks import Brain, common_mask, fixed_mask
from fmridx.cohort.survey import survey
from fmridx.errors import InputError
from fmridx.limits import MAX_REGIONS, MAX_VOXELS, check_cohort, check_voxels
from fmridx.sources.listing import MATRIX_LAYOUTS, Listing, Run
from fmridx.sources.reading.correlations import read_correlations
from fmridx.sources.reading.images import Grid, open_scan
from fmridx.sources.reading.matrices import read_series

GLANCED_RUNS, GLANCED_VOLUMES = 3, 5


def refuse_oversized(name: str, listing: Listing, mask: str | None, embedded: bool) -> None:
    """`embedded` says whether LLE is to run on the cohort. What cannot be read is left to the cohort's checks."""
    runs = [run for subject in listing.subjects for run in subject.runs]
    check_cohort(name, len(listing.subjects), len(listing.regions))
    try:
        regions = _fewest_columns(runs[:GLANCED_RUNS]) if listing.kind in ("series", "matrix") else 0
        voxels = _shared_voxels(runs, mask) if listing.kind == "bold" and embedded else 0
    except InputError:
        return
    check_voxels(name, voxels)
    if regions > MAX_REGIONS:
        raise InputError(
            f"Cohort {name}: {runs[0].path} has {regions:,} regions or more, and the limit is {MAX_REGIONS:,} regions. "
            "Use a coarser atlas or, if its columns are time points, set `layout: region_by_time`."
        )


def _fewest_columns(runs: list[Run]) -> int:
    read = (
        read_correlations(run.path, str(run.layout))
        if run.layout in MATRIX_LAYOUTS
        else read_series(run.path, run.layout)
        for run in runs
    )
    return min((one.values.shape[1] for one in read), default=0)


def _shared_voxels(runs: list[Run], mask: str | None) -> int:
    """About how many voxels the cohort's mask will have, or 0 if some scan's whole grid is within the limit."""
    if mask:
        return int(fixed_mask(mask).voxels.sum())
    if not runs or any(math.prod(open_scan(run.path).shape[:3]) <= MAX_VOXELS for run in runs):
        return 0
    images = [(run, open_scan(run.path)) for run in runs[:GLANCED_RUNS]]
    brains = [Brain.pack(survey(run, image, most=GLANCED_VOLUMES).brain, Grid.of(image)) for run, image in images]
    return int(common_mask(brains).voxels.sum())
