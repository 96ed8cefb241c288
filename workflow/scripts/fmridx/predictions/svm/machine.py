"""A fitted RBF SVM, as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.stats.scaling import Scaling


@dataclass
class Machine:
    columns: np.ndarray  # the few that it reads
    scaling: Scaling
    support: np.ndarray  # (support vector, column), standardised
    weights: np.ndarray
    intercept: float

    @classmethod
    def constant(cls) -> Self:
        """Scores everyone 0."""
        return cls(np.zeros(0, int), Scaling(np.zeros(0), np.zeros(0)), np.zeros((0, 0)), np.zeros(0), 0.0)

    def scores(self, X: np.ndarray) -> np.ndarray:
        Z = self.scaling(X[:, self.columns])
        distances = (Z**2).sum(axis=1)[:, None] - 2 * Z @ self.support.T + (self.support**2).sum(axis=1)
        return np.exp(-distances / max(len(self.columns), 1)) @ self.weights + self.intercept


@dataclass
class SVMRule:
    machine: Machine

    def scores(self, data: Dataset) -> np.ndarray:
        return self.machine.scores(data.matrix)
