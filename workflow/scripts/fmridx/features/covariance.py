"""Features of one subject's covariance. Each is a vector over region pairs, NaN where a region is empty."""

from collections.abc import Callable
from functools import cache

import numpy as np

from fmridx.series import SeriesSet, correlation_matrix, is_correlation_matrix
from fmridx.threads import parallel

# Towards the identity; scikit-learn's default. An amount estimated for each subject would encode the scan's length.
SHRINKAGE = 0.1


def to_pairs(matrix: np.ndarray) -> np.ndarray:
    return matrix[_below_diagonal(len(matrix))]


def from_pairs(pairs: np.ndarray) -> np.ndarray:
    """The symmetric matrix with a unit diagonal."""
    matrix = np.eye(int(np.sqrt(2 * len(pairs))) + 1)
    matrix[_below_diagonal(len(matrix))] = matrix.T[_below_diagonal(len(matrix))] = pairs
    return matrix


def pair_features(measure: Callable[[np.ndarray], np.ndarray], scans: SeriesSet) -> np.ndarray:
    """(subject, pair): one of the measures below, for every subject."""
    with parallel() as threaded:
        return np.array(list(threaded(measure, scans.series)))


def correlation(series: np.ndarray) -> np.ndarray:
    return to_pairs(correlation_matrix(series))


def shrunk_correlation(series: np.ndarray) -> np.ndarray:
    return _spread(*_shrunk(series))


def partial_correlation(series: np.ndarray) -> np.ndarray:
    """From the shrunk correlation, since a band-passed run's own is singular."""
    shrunk, present = _shrunk(series)
    precision = np.linalg.inv(shrunk)
    scale = np.sqrt(np.diag(precision))
    return _spread(-precision / np.outer(scale, scale), present)


@cache
def _below_diagonal(regions: int) -> np.ndarray:
    return np.tri(regions, k=-1, dtype=bool)


def _shrunk(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A positive definite correlation matrix of the regions that are present, and which those are."""
    matrix = correlation_matrix(series)
    present = ~np.isnan(np.diag(matrix))
    matrix = matrix[np.ix_(present, present)]
    if is_correlation_matrix(series):
        matrix = _without_negative_eigenvalues(matrix)
    return (1 - SHRINKAGE) * matrix + SHRINKAGE * np.eye(len(matrix)), present


def _without_negative_eigenvalues(matrix: np.ndarray) -> np.ndarray:
    """Rounding and thresholds give a ready-made matrix some, and no true correlation matrix has any."""
    values, vectors = np.linalg.eigh(matrix)
    root = vectors * np.sqrt(values.clip(min=0))
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    return root @ root.T


def _spread(matrix: np.ndarray, present: np.ndarray) -> np.ndarray:
    full = np.full((len(present), len(present)), np.nan)
    full[np.ix_(present, present)] = matrix
    return to_pairs(full)
