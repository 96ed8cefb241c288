"""Two standard maps of a scan: regional homogeneity, and the fractional amplitude of low frequencies."""

from pathlib import Path

import numpy as np
from scipy.fft import rfft, rfftfreq
from scipy.sparse import csr_array

from fmridx.cohort.scans import run_times, scan_waveforms
from fmridx.features.lle.grid import PaddedGrid, offsets_around
from fmridx.files import read_json
from fmridx.sources.reading.images import read_volume

LOW_BAND = (0.01, 0.08)  # Hz
_PIECE = 1024  # voxels, whose series then stay in the processor's cache


def reho_map(scan_path: str | Path, mask_path: str | Path) -> np.ndarray:
    return reho(scan_waveforms(scan_path, mask_path), read_volume(mask_path)[0] > 0)


def falff_map(scan_path: str | Path, mask_path: str | Path) -> np.ndarray:
    """Each run has its own spectrum. Their maps are averaged by length."""
    scan, waveforms = read_json(scan_path), scan_waveforms(scan_path, mask_path, band_pass=False)
    times = run_times(scan)
    lengths = [len(own) for own in times]
    runs = zip(np.split(waveforms, np.cumsum(lengths)[:-1]), times, scan["runs"], strict=True)
    return np.average([falff(values, own, run["tr"]) for values, own, run in runs], axis=0, weights=lengths)


def reho(waveforms: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """(voxel,) Kendall's W of the cube of 27 around each voxel (Zang 2004), for (time, voxel) in the mask's C order.

    Only the mask's voxels that vary take part. A constant voxel, and one with no such neighbour, is NaN.
    """
    ranks = np.concatenate([_centred_ranks(waveforms[:, piece].T) for piece in _pieces(waveforms)])
    grid, varies = PaddedGrid(mask, 1), ranks.any(axis=1)
    cubes = grid.numbers[grid.cells[:, None] + grid.steps(offsets_around(1))]
    inside = np.append(varies, False)[cubes]
    counts, length = inside.sum(axis=1), len(waveforms)
    adding = csr_array(
        (np.ones(counts.sum(), np.float32), cubes[inside], np.append(0, counts.cumsum())), (grid.size,) * 2
    )
    sums = adding @ ranks
    return 12 * np.vecdot(sums, sums) / np.where(varies & (counts > 1), counts**2, np.nan) / (length**3 - length)


def falff(waveforms: np.ndarray, times: np.ndarray, tr: float) -> np.ndarray:
    """(voxel,) the low band's share of the amplitude spectrum (Zou 2008), after a straight line is removed.

    `times` numbers the (time, voxel) volumes; those missing between them count as 0. A constant voxel is NaN.
    """
    times, span = times - times[0], times[-1] - times[0] + 1
    hertz = rfftfreq(span, tr)
    bands = np.column_stack([(hertz >= LOW_BAND[0]) & (hertz <= LOW_BAND[1]), hertz > 0]).astype(np.float32)
    lines = np.linalg.qr(np.vander(times, 2))[0].astype(np.float32)
    sums = []
    for piece in _pieces(waveforms):
        values = waveforms[:, piece] - waveforms[0, piece]
        filled = np.zeros((span, values.shape[1]), np.float32)
        filled[times] = values - lines @ (lines.T @ values)
        sums.append(bands.T @ np.abs(rfft(filled, axis=0)))
    low, whole = np.concatenate(sums, axis=1)
    return low / np.where(whole > 0, whole, np.nan)


def _pieces(waveforms: np.ndarray) -> list[slice]:
    return [slice(start, start + _PIECE) for start in range(0, waveforms.shape[1], _PIECE)]


def _centred_ranks(series: np.ndarray) -> np.ndarray:
    """Ranks along each row, less their mean. Tied values share the middle of their ranks."""
    count, length = series.shape
    # A float32's bits, with those of negative numbers turned, sort as it does. With each value's place in the
    # low half of an int64, one plain sort gives both the order and the ties, far quicker than an argsort.
    bits = np.add(series, np.float32(0), dtype=np.float32, order="C").view(np.int32)  # -0 becomes 0
    keys = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(count * length).reshape(count, -1)
    keys.sort(axis=1)
    values, new = keys >> 32, np.ones(series.shape, bool)
    new[:, 1:] = values[:, 1:] != values[:, :-1]
    starts = np.flatnonzero(new)
    sizes = np.diff(starts, append=new.size)
    middles = np.tile(np.arange(length, dtype=np.float32) - length / 2, count)[starts] + sizes.astype(np.float32) / 2
    ranks = np.empty(new.size, np.float32)
    ranks[keys.ravel() & 0xFFFFFFFF] = np.repeat(middles, sizes)
    return ranks.reshape(series.shape)
