"""Imputation and scaling of columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass
class Scaling:
    mean: np.ndarray
    factor: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        """To a mean of 0 and a variance of 1. A constant column becomes 0."""
        mean, scale = X.mean(axis=0), X.std(axis=0)
        return cls(mean, 1 / np.where(scale > 1e-12 * np.abs(mean), scale, np.inf))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) * self.factor


@dataclass
class Imputation:
    """A missing value becomes the training mean. A column that training never saw is 0 throughout."""

    mean: np.ndarray
    seen: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> Self:
        seen = np.count_nonzero(~np.isnan(X), axis=0)
        return cls(np.nansum(X, axis=0) / np.maximum(seen, 1), seen > 0)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(X) | ~self.seen, self.mean, X)


def standardise(X: np.ndarray) -> np.ndarray:
    return Scaling.fit(X)(X)


def impute(X: np.ndarray, train: np.ndarray | slice = slice(None)) -> np.ndarray:
    return Imputation.fit(X[train])(X) if np.isnan(X).any() else X
