"""Reading each run once, to learn its size and whether it can be used."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from fmridx.cohort.confounds import Confounds
from fmridx.cohort.denoising import freedom
from fmridx.cohort.flaws import drift_share, is_low_passed, refuse_blank_volumes, spike_share
from fmridx.cohort.masks import Brain
from fmridx.cohort.orientation import Neighbours
from fmridx.cohort.scans import Parcels
from fmridx.cohort.survey import survey
from fmridx.cohort.timing import Timing, find_timing
from fmridx.digests import matrix_digest, series_digest
from fmridx.errors import InputError
from fmridx.files import checksum
from fmridx.sources.listing import Run, Settings
from fmridx.sources.reading.correlations import read_correlations
from fmridx.sources.reading.images import Grid, header_tr, open_scan
from fmridx.sources.reading.matrices import read_series
from fmridx.sources.reading.sidecars import sidecar_of

SHORTEST = 10  # time points
COVERAGE = 0.6  # the least share of the atlas that must lie in the brain
COVERAGE_IF_NATIVE = 0.75  # the same, for a header that speaks of scanner space
PARTIAL = 0.7  # a brain smaller than this share of the atlas need only cover the part in view


@dataclass
class Inspected:
    run: Run
    length: int
    filled: np.ndarray  # (region,) bool
    digests: list[np.ndarray]  # by which a copy is recognised
    names: list[str] | None = None  # the header of a series
    neighbours: Neighbours | None = None  # of series that do not say which way time runs
    first_row: tuple[float, ...] = ()  # of series
    volumes: np.ndarray | None = None  # the numbers of a series' rows, if its own column of times shows gaps
    brain: Brain | None = None
    holes: bool = False  # whether some voxels lack a value in some volumes
    low_passed: bool = False  # whether a 4D scan came filtered
    columns: list[int] | None = None  # the file's column for each of the cohort's regions, if they differ
    timing: Timing = field(default_factory=lambda: Timing(0, []))
    freedom: float = np.inf  # the degrees of freedom that denoising leaves
    drift: float = 0  # its share of the variance
    spike: float = 0  # the share of the variance in one volume
    motion: float | None = None
    checksums: dict[str, str] = field(default_factory=dict)  # by path

    @property
    def kept(self) -> int:
        return self.timing.acquired - len(self.timing.dropped)


def inspect(run: Run, kind: str, parcels: Parcels | None, denoise: Settings | None) -> Inspected:
    if kind == "matrix":
        return _inspect_matrix(run)
    seen, signals = _inspect_series(run) if kind == "series" else _inspect_image(run, parcels)
    if seen.length < SHORTEST:
        hint = "the whole run" + ", or set `layout: region_by_time` if it is transposed" * (kind == "series")
        raise InputError(f"{run.path} has {seen.length} time points, and {SHORTEST} are the least. Give {hint}.")
    confounds = Confounds(run.confounds, seen.length)
    seen.timing, seen.motion = find_timing(run, confounds, denoise, seen.volumes), confounds.mean_displacement()
    kept = seen.timing.select(signals)
    refuse_blank_volumes(run.path, kept, seen.timing.kept)
    seen.spike = spike_share(kept)
    files = [run.path, run.mask, run.confounds, run.outliers]
    if denoise:
        seen.freedom = freedom(run, confounds, seen.timing.kept, denoise)
    else:
        seen.drift = drift_share(signals)
    if denoise and denoise["strategy"] == "compcor" and (sidecar := sidecar_of(Path(str(run.confounds)))).is_file():
        files.append(str(sidecar))
    seen.checksums = {path: checksum(path) for path in files if path}
    return seen


def _inspect_series(run: Run) -> tuple[Inspected, np.ndarray]:
    """What is seen of the run, and its (time, n) signals."""
    values, names, tr, oriented, volumes = read_series(run.path, run.layout)
    run.tr = run.tr or tr
    filled = ~np.isnan(values[0])
    if filled.sum() < 2:
        raise InputError(f"{run.path} has fewer than two regions that vary over time. Extract its series again.")
    neighbours, first_row = None if oriented else Neighbours.of(values), tuple(values[0, filled])
    seen = Inspected(run, len(values), filled, [series_digest(values)], names, neighbours, first_row, volumes)
    return seen, values[:, filled]


def _inspect_matrix(run: Run) -> Inspected:
    """A matrix does not say how long its scan was, so its length is 0."""
    matrix = read_correlations(run.path, str(run.layout))
    filled = ~np.isnan(np.diag(matrix.values))
    if filled.sum() < 2:
        raise InputError(f"{run.path} holds no correlations. Compute them again.")
    digests = [matrix_digest(matrix.values)]
    return Inspected(run, 0, filled, digests, matrix.names, checksums={run.path: checksum(run.path)})


def _inspect_image(run: Run, parcels: Parcels | None) -> tuple[Inspected, np.ndarray]:
    """What is seen of the run, and (time, n) signals that sum it up."""
    image = open_scan(run.path)
    grid = Grid.of(image)
    run.tr = run.tr or header_tr(image)
    columns = parcels.on(grid) if parcels else None
    found, filled = survey(run, image, columns), np.zeros(0, bool)
    if parcels and columns is not None:
        filled = np.bincount(columns[found.varying], minlength=parcels.size + 1)[1:] > 0
        share = _coverage(found.brain, columns > 0, grid, parcels) if filled.sum() > 1 else 0
        oblique = np.count_nonzero(grid.affine[:3, :3].round(2)) > 3
        if share < (COVERAGE_IF_NATIVE if oblique or image.header["sform_code"] == 1 else COVERAGE):
            raise InputError(
                f"{run.path} seems to lie outside the atlas's space: its brain covers {share:.0%} of it. "
                "Register it to that space, name an `atlas` in its own, or set `atlas: none`."
            )
    # Sums survive rounding, single voxels their own rescaling, and the regions match series that were made from them.
    digests = [series_digest(signals) for signals in (found.blocks, found.lattice, found.regions) if signals.size]
    seen = Inspected(run, image.shape[3], filled, digests, brain=Brain.pack(found.brain, grid), holes=found.holes)
    seen.low_passed = bool(run.tr and is_low_passed(found.lattice, run.tr))
    return seen, found.blocks


def _coverage(brain: np.ndarray, in_atlas: np.ndarray, grid: Grid, parcels: Parcels) -> float:
    atlas_size = np.count_nonzero(parcels.columns) * parcels.grid.voxel_volume / grid.voxel_volume
    expected = atlas_size if brain.sum() > PARTIAL * atlas_size else in_atlas.sum()
    return float(brain[in_atlas].sum() / expected)
