"""Loading subjects from the label-free files that describe their scans."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from nibabel import Nifti1Image

from fmridx.cohort.denoising import denoise
from fmridx.cohort.timing import Timing, join_times
from fmridx.files import PathLike, read_json
from fmridx.series import SeriesSet
from fmridx.sources.listing import Settings
from fmridx.sources.reading.correlations import read_correlations
from fmridx.sources.reading.images import (
    Grid,
    open_scan,
    read_mask,
    read_volume,
    resample_nearest,
    volumes,
    zero_missing,
)
from fmridx.sources.reading.matrices import read_series
from fmridx.stats.scaling import standardise
from fmridx.threads import parallel, progress


class Parcels(NamedTuple):
    columns: np.ndarray  # each voxel's column plus one, or 0 outside the regions
    grid: Grid
    size: int

    def on(self, grid: Grid) -> np.ndarray:
        return resample_nearest(self.columns, self.grid, grid)


def set_series(set_path: PathLike) -> SeriesSet:
    content = read_json(set_path)
    scans = [read_json(Path(set_path).parent.parent / "scans" / f"{scan}.json") for scan in content["scans"]]
    parcels = read_parcels(content["atlas"], content["labels"]) if "atlas" in content else None
    with parallel() as threaded:
        series = list(progress(threaded(lambda scan: _scan_series(scan, parcels), scans), "Reading series", len(scans)))
    trs = [scan["runs"][0]["tr"] or np.nan for scan in scans]
    times = [
        np.arange(len(values)) if scan["kind"] == "matrix" else join_times(run_times(scan))
        for scan, values in zip(scans, series, strict=True)
    ]
    return SeriesSet(series, trs, times)


def run_times(scan: Settings) -> list[np.ndarray]:
    """For each run in a scan's description, the numbers of the volumes that are loaded."""
    return [Timing(**run["timing"]).kept for run in scan["runs"]]


def scan_waveforms(scan_path: PathLike, mask_path: PathLike, band_pass: bool = True) -> np.ndarray:
    """(time, voxel) float32, in the mask's C order. Several runs are each centred, then joined.

    Without `band_pass`, any denoising leaves out its filter.
    """
    scan = read_json(scan_path)
    mask, grid = read_volume(mask_path)
    settings = scan["denoise"] and scan["denoise"] | ({} if band_pass else {"high_pass": 0, "low_pass": 0})
    runs = [_run_waveforms(run, np.argwhere(mask), grid, settings) for run in scan["runs"]]
    if len(runs) == 1:
        return runs[0]
    for run in runs:
        run -= run.mean(axis=0, dtype=float)
    return np.concatenate(runs)


def read_parcels(atlas: PathLike, labels: list[int]) -> Parcels:
    values, grid = read_volume(atlas)
    columns = np.zeros(grid.shape, np.int32)
    for column, label in enumerate(labels, 1):
        columns[values == label] = column
    return Parcels(columns, grid, len(labels))


def _scan_series(scan: Settings, parcels: Parcels | None) -> np.ndarray:
    """Several runs are each standardised, then joined. A region that is empty in one is empty in all."""
    if scan["kind"] == "matrix":
        return _mean_correlations(scan["runs"])
    runs = []
    for run in scan["runs"]:
        if scan["kind"] == "bold" and parcels:
            series, mean_signal = _region_means(run, parcels)
        else:
            series = read_series(run["path"], run["layout"]).values[:, run["columns"] or slice(None)]
            mean_signal = np.nanmean(series, axis=1)
        runs.append(_clean(series, mean_signal, run, scan["denoise"]))
    if len(runs) == 1:
        return runs[0]
    joined = np.concatenate([standardise(run) for run in runs])
    return np.where(np.isnan(joined).any(axis=0), np.nan, joined)


def _clean(signals: np.ndarray, mean_signal: np.ndarray, run: Settings, settings: Settings | None) -> np.ndarray:
    """The volumes that count, denoised if there are settings for that."""
    timing = Timing(**run["timing"])
    return denoise(signals, mean_signal, timing.kept, run, settings) if settings else timing.select(signals)


def _usable(run: Settings, image: Nifti1Image) -> np.ndarray:
    """The run's mask, less the voxels that lack a value in some volumes."""
    inside = read_mask(run["mask"], Grid.of(image))
    if run["holes"]:
        for volume in volumes(image):
            inside &= np.isfinite(volume)
    return inside


def _mean_correlations(runs: list[Settings]) -> np.ndarray:
    """The runs' ready-made matrices, averaged."""
    orders = [run["columns"] or slice(None) for run in runs]
    matrices = [read_correlations(run["path"], run["layout"]).values for run in runs]
    return np.mean([matrix[order][:, order] for matrix, order in zip(matrices, orders, strict=True)], axis=0)


def _region_means(run: Settings, parcels: Parcels) -> tuple[np.ndarray, np.ndarray]:
    """The (time, region) means over the run's mask, and the (time,) mean of the whole mask."""
    image = open_scan(run["path"])
    inside = _usable(run, image).ravel("F")
    columns, bins = parcels.on(Grid.of(image)).ravel("F")[inside], parcels.size + 1
    sums = np.array(
        [np.bincount(columns, volume.ravel("F")[inside], bins) for volume in map(zero_missing, volumes(image))]
    )
    means = (sums / np.maximum(np.bincount(columns, minlength=bins), 1))[:, 1:]
    return np.where(np.ptp(means, axis=0) == 0, np.nan, means), sums.sum(axis=1) / len(columns)


def _run_waveforms(run: Settings, voxels: np.ndarray, grid: Grid, settings: Settings | None) -> np.ndarray:
    """The run at the (n, 3) voxels of a grid, interpolated linearly if its own grid is another."""
    image = open_scan(run["path"])
    own = Grid.of(image)
    inside, points = _usable(run, image), own.locate(voxels, grid)
    waveforms = np.empty((image.shape[3], len(voxels)), np.float32)
    mean_signal = np.empty(len(waveforms))
    for time, volume in enumerate(map(zero_missing, volumes(image))):
        volume *= inside
        mean_signal[time] = volume.mean(dtype=float)
        waveforms[time] = volume[tuple(voxels.T)] if own == grid else _interpolate(volume, points)
    return _clean(waveforms, mean_signal, run, settings)


def _interpolate(volume: np.ndarray, points: np.ndarray) -> np.ndarray:
    from scipy.ndimage import map_coordinates  # slow to import, and seldom needed

    return map_coordinates(volume, points, order=1, mode="grid-constant")
