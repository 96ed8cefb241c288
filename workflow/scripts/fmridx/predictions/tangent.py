"""The step that maps correlation matrices into the training subjects' tangent space."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fmridx.features.covariance import from_pairs, to_pairs


@dataclass
class Tangent:
    """log(R^-1/2 C R^-1/2) for each subject's shrunk correlation C, as (subject, pair) like the input.

    The reference R is the midpoint of the training rows' arithmetic and harmonic means, a closed-form stand-in
    for their geometric mean (Moakher and Batchelor 2006).
    """

    typical: np.ndarray  # the mean correlation, which fills empty regions
    whiten: np.ndarray  # R^-1/2

    @classmethod
    def fit(cls, pairs: np.ndarray) -> Self:
        typical = from_pairs(np.nan_to_num(pairs).mean(axis=0))
        arithmetic, harmonic_inverse = np.zeros((2, *typical.shape))
        for row in pairs:
            matrix = _whole_matrix(row, typical)
            arithmetic += matrix
            harmonic_inverse += np.linalg.inv(matrix)
        root = _apply(np.sqrt, arithmetic / len(pairs))
        reference = root @ _apply(lambda w: w**-0.5, root @ (harmonic_inverse / len(pairs)) @ root) @ root
        return cls(typical, _apply(lambda w: w**-0.5, reference))

    def transform(self, pairs: np.ndarray, subjects: pd.DataFrame) -> np.ndarray:
        whitened = (self.whiten @ _whole_matrix(row, self.typical) @ self.whiten for row in pairs)
        return np.array([_logarithm_pairs(matrix) for matrix in whitened])


def _apply(function: Callable[[np.ndarray], np.ndarray], symmetric: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * function(values)) @ vectors.T


def _logarithm_pairs(positive: np.ndarray) -> np.ndarray:
    """Scaling a matrix moves only its logarithm's diagonal, and makes it a product B Bᵀ, which is half the work."""
    values, vectors = np.linalg.eigh(positive)
    vectors *= np.sqrt(np.log(values / values[0]))
    return to_pairs(vectors @ vectors.T)


def _whole_matrix(pairs: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Each empty region depends on the others as it typically does, which keeps the matrix positive."""
    matrix = from_pairs(pairs)
    if not np.isnan(pairs).any():
        return matrix
    empty = np.isnan(matrix).sum(axis=0) == len(matrix) - 1
    kept = np.ix_(~empty, ~empty)
    weights = np.linalg.solve(typical[kept], typical[~empty]).T
    return typical + weights @ (matrix[kept] - typical[kept]) @ weights.T
