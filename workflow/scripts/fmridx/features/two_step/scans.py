"""Region series, checked and standardised."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fmridx.errors import InputError
from fmridx.sources.arrays import series_fault
from fmridx.stats.scaling import standardise
from fmridx.threads import Map

RESOLUTION = 2.0**-12  # in standard deviations


@dataclass(frozen=True)
class Scan:
    values: np.ndarray  # (region, time), mean 0 and variance 1; an empty region is all 0
    present: np.ndarray  # (region,) bool

    @property
    def length(self) -> int:
        return self.values.shape[1]


def as_scan(series: np.ndarray) -> Scan:
    """Centre and scale a (time, region) array. A constant or all-NaN region is empty."""
    regions = np.array(np.transpose(series), dtype=float, order="C")
    present = np.ptp(regions, axis=1) > 0
    values = np.zeros_like(regions)
    values[present] = standardise(regions[present].T).T
    return Scan(values, present)


def checked_scans(series: Sequence[np.ndarray], regions: int | None = None) -> list[Scan]:
    """Standardise (time, region) arrays that have `regions` columns, by default as many as the first."""
    if len(series) == 0:
        raise InputError("There are no series. Pass a list with one (time, region) array for each subject.")
    arrays = [np.asarray(one, dtype=float) for one in series]
    if regions is None:
        regions = next((array.shape[1] for array in arrays if array.ndim == 2), 0)
    problems = [f"Series {i} {fault}" for i, array in enumerate(arrays) if (fault := series_fault(array, regions))]
    if problems:
        raise InputError(*problems)
    return [rounded(as_scan(array)) for array in arrays]


def rounded(scan: Scan) -> Scan:
    """Drop the last bits, which depend on a region's units and which a non-convex fit can amplify.

    What remains is exact in float32.
    """
    return Scan((np.round(scan.values / RESOLUTION) * RESOLUTION).astype(np.float32), scan.present)


def in_canonical_order(scans: Sequence[Scan]) -> tuple[list[Scan], np.ndarray, np.ndarray]:
    """Sort subjects and regions by their content, so that rounding errors do not depend on the given order.

    Also returns the place to which each subject, and each region, has gone.
    """
    checksums = np.array([[zlib.crc32(region) for region in scan.values] for scan in scans])
    subjects = np.lexsort(np.sort(checksums, axis=1).T)
    regions = np.lexsort(checksums[subjects])
    ordered = [Scan(scans[i].values[regions], scans[i].present[regions]) for i in subjects]
    return ordered, np.argsort(subjects), np.argsort(regions)


def _gram(scan: Scan) -> np.ndarray:
    values = scan.values.astype(float)
    return values @ values.T


def pooled_correlation(scans: Sequence[Scan], threaded: Map = map) -> np.ndarray:
    """The (region, region) correlation of the joined scans. A region empty in all correlates with none."""
    gram = reduce(np.add, threaded(_gram, scans))
    scale = np.sqrt(np.maximum(np.diag(gram), 1))
    correlation = gram / np.outer(scale, scale)
    np.fill_diagonal(correlation, 1)
    return correlation
