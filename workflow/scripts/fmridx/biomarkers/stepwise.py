"""Stepwise generalised least squares: which few of many patterns explain a vector."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.blas import dgemm

RIDGE = 1e-3  # some patterns are alike


class Fit(NamedTuple):
    chosen: np.ndarray  # (pattern,) bool
    score: float  # twice the log-likelihood, less their costs


class Stepwise:
    """Of (row,) `values` with this (row, row) covariance, on (row, pattern) `patterns`."""

    def __init__(self, patterns: np.ndarray, values: np.ndarray, covariance: np.ndarray) -> None:
        self.root = cholesky(covariance.astype(np.float32, order="F"), lower=True, overwrite_a=True)
        both = np.vstack([patterns.T, values], dtype=np.float32).T
        self.white = solve_triangular(self.root, both, lower=True, overwrite_b=True)
        self.gram = (self.white.T @ self.white).astype(float)
        self.gram[np.diag_indices(patterns.shape[1])] = np.diag(self.gram)[:-1] * (1 + RIDGE) + 1e-12

    def best(self, start: np.ndarray, costs: np.ndarray) -> Fit:
        """From the `start` mask, add or drop the pattern that gains most χ² beyond its cost, until none does."""
        chosen, table = start.copy(), self.gram.copy(order="F")
        _sweep(table, np.flatnonzero(start))
        while True:
            gains = (table[:-1, -1] ** 2 / np.diag(table)[:-1] - costs) * np.where(chosen, -1, 1)
            if not gains.max() > 1e-6:
                return Fit(chosen, -table[-1, -1] - 2 * np.log(np.diag(self.root)).sum() - costs[chosen].sum())
            chosen[gains.argmax()] ^= True
            _sweep(table, gains.argmax(keepdims=True))

    def solver(self, chosen: np.ndarray) -> np.ndarray:
        """(chosen, row): the weights that give each chosen pattern's amount."""
        at = np.flatnonzero(chosen)
        weighted = solve_triangular(self.root, self.white[:, at], lower=True, trans="T")
        return np.linalg.solve(self.gram[np.ix_(at, at)], weighted.T)

    def matches(self, chosen: np.ndarray) -> np.ndarray:
        """(pattern,): each one's whitened product with what the chosen leave of the values."""
        table = self.gram.copy(order="F")
        _sweep(table, np.flatnonzero(chosen))
        return np.where(chosen, 0, table[:-1, -1])


def _sweep(table: np.ndarray, at: np.ndarray) -> None:
    """Goodnight's sweep of a column-major Gram matrix: these columns enter the regression, or leave it again."""
    inverse = np.linalg.inv(table[np.ix_(at, at)])
    rows, columns = inverse @ table[at], table[:, at]
    if len(at):
        dgemm(-1, columns, rows, 1, table, overwrite_c=True)
    table[at], table[:, at], table[np.ix_(at, at)] = rows, -columns @ inverse, inverse
