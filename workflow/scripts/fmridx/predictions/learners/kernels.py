"""What the linear learners share. Features far outnumber subjects, so they work on each feature set's kernel."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import ColumnLearner, Fit
from fmridx.stats.scaling import Scaling


@dataclass
class Linear:
    weights: np.ndarray
    intercept: float

    def scores(self, data: Dataset) -> np.ndarray:
        return data.matrix @ self.weights + self.intercept


class Tuned(NamedTuple):
    """For each labelling, the best model on one kernel K. Its scores are K duals + intercept."""

    merit: np.ndarray  # (labelling,)
    duals: np.ndarray  # (labelling, subject)
    intercept: np.ndarray  # (labelling,)
    inner_scores: np.ndarray  # (labelling, subject)
    unit: np.ndarray  # (labelling,): what the scores were divided by


def in_own_units(
    merit: np.ndarray, duals: np.ndarray, intercept: np.ndarray, inner: np.ndarray, unit: np.ndarray
) -> Tuned:
    """Scores as multiples of the inner scores' spread, so that folds with different penalties can be pooled.

    Otherwise a fold would count most when its training subjects happened to look best, and its test subjects worst.
    """
    factor = 1 / np.where(unit > 0, unit, np.inf)
    return Tuned(merit, duals * factor[:, None], intercept * factor, inner * factor[:, None], unit)


class KernelLearner(ColumnLearner):
    """Given several feature sets, inner folds choose between all of them at equal weight and each alone."""

    @abstractmethod
    def tune(self, kernel: np.ndarray, labellings: np.ndarray, subjects: pd.DataFrame) -> Tuned: ...

    def fit(self, data: Dataset, labels: np.ndarray) -> Fit:
        scalings, scaled = _scaled(data)
        (shares,), (_, (duals,), (intercept,), (inner,), (unit,)) = self._best(scaled, labels[None], data.subjects)
        parts = zip(shares, scaled, scalings, strict=True)
        weights = np.concatenate([share * duals @ X * scaling.factor for share, X, scaling in parts])
        rule = Linear(weights, float(intercept - weights @ np.concatenate([scaling.mean for scaling in scalings])))
        used = [(name, "", "") for name, share in zip(data.features, shares, strict=True) if share and len(shares) > 1]
        return Fit(rule, inner, used, unit=float(unit))

    def score_each(self, data: Dataset, labellings: np.ndarray, test: Dataset) -> np.ndarray:
        scalings, scaled = _scaled(data)
        shares, best = self._best(scaled, labellings, data.subjects)
        kernels = [X @ scale(new).T for X, scale, new in zip(scaled, scalings, test.features.values(), strict=True)]
        return np.einsum("ls,slt->lt", shares, best.duals @ np.array(kernels)) + best.intercept[:, None]

    def _best(
        self, scaled: list[np.ndarray], labellings: np.ndarray, subjects: pd.DataFrame
    ) -> tuple[np.ndarray, Tuned]:
        """Each labelling's shares of the feature sets, and its model."""
        kernels, sets = np.array([X @ X.T for X in scaled]), len(scaled)
        candidates = np.vstack([np.full(sets, 1 / sets), np.eye(sets)]) if sets > 1 else np.ones((1, 1))
        tuned = [self.tune(np.tensordot(shares, kernels, 1), labellings, subjects) for shares in candidates]
        best, rows = np.argmax([one.merit for one in tuned], axis=0), np.arange(len(labellings))
        return candidates[best], Tuned(*(np.array(field)[best, rows] for field in zip(*tuned, strict=True)))


def _scaled(data: Dataset) -> tuple[list[Scaling], list[np.ndarray]]:
    """Each feature set centred, standardised unless it has one scale, and with a mean squared row length of 1."""
    scalings, scaled = [], []
    for name, X in data.features.items():
        scaling = Scaling(X.mean(axis=0), np.ones(X.shape[1])) if FEATURE_SETS[name].one_scale else Scaling.fit(X)
        X = scaling(X)
        length = np.linalg.norm(X) / np.sqrt(len(X)) or 1
        X /= length
        scalings.append(Scaling(scaling.mean, scaling.factor / length))
        scaled.append(X)
    return scalings, scaled
