"""Features of one subject's covariance. Each is a vector over region pairs, NaN where a region is empty."""

from collections.abc import Callable

import numpy as np

from fmridx.series import SeriesSet
from fmridx.stats.scaling import standardise
from fmridx.threads import parallel

_LEAST_SHRINKAGE = 1e-3  # keeps even a very long band-passed run invertible


def to_pairs(matrix: np.ndarray) -> np.ndarray:
    return matrix[np.tri(len(matrix), k=-1, dtype=bool)]


def from_pairs(pairs: np.ndarray) -> np.ndarray:
    """The symmetric matrix with a unit diagonal."""
    regions = int(np.sqrt(2 * len(pairs))) + 1
    lower = np.zeros((regions, regions))
    lower[np.tri(regions, k=-1, dtype=bool)] = pairs
    return lower + lower.T + np.eye(regions)


def pair_features(measure: Callable[[np.ndarray], np.ndarray], scans: SeriesSet) -> np.ndarray:
    """(subject, pair): one of the measures below, for every subject."""
    with parallel() as threaded:
        return np.array(list(threaded(measure, scans.series)))


def correlation(series: np.ndarray) -> np.ndarray:
    scaled, present = _varying_regions(series)
    return _spread(scaled.T @ scaled / len(scaled), present)


def shrunk_correlation(series: np.ndarray) -> np.ndarray:
    scaled, present = _varying_regions(series)
    return _spread(_ledoit_wolf(scaled), present)


def partial_correlation(series: np.ndarray) -> np.ndarray:
    """From the shrunk correlation, since a band-passed run's own is singular."""
    scaled, present = _varying_regions(series)
    precision = np.linalg.inv(_ledoit_wolf(scaled))
    scale = np.sqrt(np.diag(precision))
    return _spread(-precision / np.outer(scale, scale), present)


def _varying_regions(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = np.ptp(series, axis=0) > 0
    return standardise(series[:, present]), present


def _ledoit_wolf(scaled: np.ndarray) -> np.ndarray:
    from sklearn.covariance import ledoit_wolf_shrinkage  # slow to import, and correlation needs none

    shrinkage = max(ledoit_wolf_shrinkage(scaled, assume_centered=True), _LEAST_SHRINKAGE)
    return (1 - shrinkage) * (scaled.T @ scaled) / len(scaled) + shrinkage * np.eye(scaled.shape[1])


def _spread(matrix: np.ndarray, present: np.ndarray) -> np.ndarray:
    full = np.full((len(present), len(present)), np.nan)
    full[np.ix_(present, present)] = matrix
    return to_pairs(full)
