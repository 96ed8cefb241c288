"""Steps between the features and a classifier. Each learns from the training rows and maps every row."""

from collections.abc import Callable

import numpy as np

from fmridx.features.covariance import from_pairs, to_pairs
from fmridx.stats.scaling import impute, standardise


def adjust(X: np.ndarray, nuisance: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Take away the linear effect of the nuisance columns. A row that lacks one counts as average in it."""
    nuisance = standardise(impute(nuisance, train), train)
    return X - nuisance @ (np.linalg.pinv(nuisance[train], rcond=1e-8) @ X[train])


def tangent(pairs: np.ndarray, train: np.ndarray) -> np.ndarray:
    """log(R^-1/2 C R^-1/2) for each subject's shrunk correlation C, as (subject, pair) like the input.

    The reference R is the midpoint of the training rows' arithmetic and harmonic means, a closed-form stand-in
    for their geometric mean (Moakher and Batchelor 2006).
    """
    typical = from_pairs(np.nan_to_num(pairs[train]).mean(axis=0))
    matrices = [_fill_empty_regions(from_pairs(row), typical) for row in pairs]
    training = [matrices[row] for row in np.flatnonzero(train)]
    arithmetic = sum(training, np.zeros_like(typical)) / len(training)
    harmonic_inverse = sum(map(np.linalg.inv, training)) / len(training)
    root = _apply(np.sqrt, arithmetic)
    reference = root @ _apply(lambda w: w**-0.5, root @ harmonic_inverse @ root) @ root
    whiten = _apply(lambda w: w**-0.5, reference)
    return np.array([to_pairs(_apply(np.log, whiten @ matrix @ whiten)) for matrix in matrices])


def _apply(function: Callable[[np.ndarray], np.ndarray], symmetric: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * function(values)) @ vectors.T


def _fill_empty_regions(matrix: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Let each empty region depend on the others as it typically does, which keeps the matrix positive."""
    empty = np.isnan(matrix).sum(axis=0) == len(matrix) - 1
    if not empty.any():
        return matrix
    kept = np.ix_(~empty, ~empty)
    weights = np.linalg.solve(typical[kept], typical[~empty]).T
    return typical + weights @ (matrix[kept] - typical[kept]) @ weights.T
