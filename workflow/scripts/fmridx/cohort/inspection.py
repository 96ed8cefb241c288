"""Reading each run once, to learn its size and whether it can be used."""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from fmridx.cohort.confounds import Confounds
from fmridx.cohort.denoising import band
from fmridx.cohort.masks import Brain, find_brain
from fmridx.cohort.orientation import Neighbours
from fmridx.cohort.scans import Parcels
from fmridx.errors import InputError
from fmridx.files import checksum
from fmridx.sources.listing import Run, Settings
from fmridx.sources.reading.correlations import read_correlations
from fmridx.sources.reading.images import Grid, header_tr, open_scan, read_mask, volumes, zero_missing
from fmridx.sources.reading.matrices import read_series

SHORTEST = 10  # time points
COVERAGE = 0.6  # the least share of the atlas that must lie in the brain
COVERAGE_IF_NATIVE = 0.75  # the same, for a header that speaks of scanner space
PARTIAL = 0.7  # a brain smaller than this share of the atlas need only cover the part in view


@dataclass
class Inspected:
    run: Run
    length: int
    filled: np.ndarray  # (region,) bool
    fingerprint: str  # equal for equal data, however they were saved
    names: list[str] | None = None  # the header of a series
    neighbours: Neighbours | None = None  # of series that do not say which way time runs
    first_row: tuple[float, ...] = ()  # of series without a header
    brain: Brain | None = None
    columns: list[int] | None = None  # the file's column for each of the cohort's regions, if they differ
    kept: int = 0  # time points left after scrubbing
    regressors: int = 0
    motion: float | None = None
    checksums: dict[str, str] = field(default_factory=dict)  # by path


def inspect(run: Run, kind: str, parcels: Parcels | None, denoise: Settings | None) -> Inspected:
    if kind == "matrix":
        return _inspect_matrix(run)
    seen = _inspect_series(run) if kind == "series" else _inspect_image(run, parcels)
    if seen.length < SHORTEST:
        hint = "the whole run" + ", or set `layout: region_by_time` if it is transposed" * (kind == "series")
        raise InputError(f"{run.path} has {seen.length} time points, and {SHORTEST} are the least. Give {hint}.")
    confounds = Confounds(run.confounds, seen.length)
    seen.kept, seen.motion = seen.length, confounds.mean_displacement()
    if denoise:
        seen.kept = len(confounds.kept(denoise["scrub"]))
        seen.regressors = confounds.regressors(denoise).shape[1] + denoise["global_signal"]
        _check_filter(seen, denoise)
    seen.checksums = {path: checksum(path) for path in (run.path, run.mask, run.confounds) if path}
    return seen


def _check_filter(seen: Inspected, denoise: Settings) -> None:
    path, tr = seen.run.path, seen.run.tr
    high_pass, low_pass = band(denoise, tr)
    if not (high_pass or low_pass):
        return
    if tr is None:
        raise InputError(
            f"{path} has no known repetition time, which filtering needs. Set `tr` in the sheet or the cohort."
        )
    if high_pass and high_pass >= (low_pass or 0.5 / tr):
        raise InputError(f"{path}: no frequency passes the filter. Lower `denoise.high_pass`.")


def _fingerprint(values: np.ndarray) -> str:
    return hashlib.sha256(values.astype(np.float32).tobytes()).hexdigest()


def _inspect_series(run: Run) -> Inspected:
    values, names, tr, oriented = read_series(run.path, run.layout)
    run.tr = run.tr or tr
    filled = ~np.isnan(values[0])
    if filled.sum() < 2:
        raise InputError(f"{run.path} has fewer than two regions that vary over time. Extract its series again.")
    fingerprint = _fingerprint(np.sort(values[:, filled], axis=1))  # whatever the order of the columns
    neighbours = None if oriented else Neighbours.of(values)
    return Inspected(
        run, len(values), filled, fingerprint, names, neighbours, () if names else tuple(values[0, filled])
    )


def _inspect_matrix(run: Run) -> Inspected:
    """A matrix does not say how long its scan was, so its length is 0."""
    matrix = read_correlations(run.path, str(run.layout))
    filled = ~np.isnan(np.diag(matrix.values))
    if filled.sum() < 2:
        raise InputError(f"{run.path} holds no correlations. Compute them again.")
    fingerprint = _fingerprint(np.sort(matrix.values[np.isfinite(matrix.values)]))
    return Inspected(run, 0, filled, fingerprint, matrix.names, checksums={run.path: checksum(run.path)})


def _inspect_image(run: Run, parcels: Parcels | None) -> Inspected:
    image = open_scan(run.path)
    grid, length = Grid.of(image), image.shape[3]
    run.tr = run.tr or header_tr(image)
    stream = map(zero_missing, volumes(image))
    first = next(stream)
    total, spread = first.astype(float), np.zeros_like(first)
    for volume in stream:
        total += volume
        spread += np.abs(volume - first)
    varying = (spread > 0) & read_mask(run.mask, grid)
    if not varying.any():
        raise InputError(f"{run.path} has no voxel that varies over time inside its mask. Check the scan and the mask.")
    brain = varying if run.mask else find_brain(total / length, spread / length, varying)
    filled = np.zeros(0, bool)
    if parcels:
        columns = parcels.on(grid)
        filled = np.bincount(columns[varying], minlength=parcels.size + 1)[1:] > 0
        share = _coverage(brain, columns > 0, grid, parcels) if filled.sum() > 1 else 0
        oblique = np.count_nonzero(grid.affine[:3, :3].round(2)) > 3
        if share < (COVERAGE_IF_NATIVE if oblique or image.header["sform_code"] == 1 else COVERAGE):
            raise InputError(
                f"{run.path} seems to lie outside the atlas's space: its brain covers {share:.0%} of it. "
                "Register it to that space, name an `atlas` in its own, or set `atlas: none`."
            )
    fingerprint = _fingerprint(np.sort(spread[spread > 0]))  # whatever the orientation
    return Inspected(run, length, filled, fingerprint, brain=Brain.pack(brain, grid))


def _coverage(brain: np.ndarray, in_atlas: np.ndarray, grid: Grid, parcels: Parcels) -> float:
    atlas_size = np.count_nonzero(parcels.columns) * parcels.grid.voxel_volume / grid.voxel_volume
    expected = atlas_size if brain.sum() > PARTIAL * atlas_size else in_atlas.sum()
    return float(brain[in_atlas].sum() / expected)
