"""`logistic`: ridge logistic regression, tuned on inner folds, which also weigh the feature sets against one another.

Features far outnumber subjects, so it works on each set's linear kernel, and solves all inner folds and penalties
together.
"""

from dataclasses import dataclass

import numpy as np

from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.dual_logistic import fit_dual
from fmridx.predictions.learners import ColumnLearner, Fit
from fmridx.stats.ranks import auc
from fmridx.stats.scaling import Scaling

PENALTIES = np.array([1.0, 10.0, 100.0])  # C, for features scaled to a mean squared length of 1
INNER_FOLDS = 5


@dataclass
class Linear:
    weights: np.ndarray
    intercept: float

    def scores(self, data: Dataset) -> np.ndarray:
        return data.matrix @ self.weights + self.intercept


class Logistic(ColumnLearner):
    def fit(self, data: Dataset, labels: np.ndarray) -> Fit:
        """Scores are centred and scaled by the inner held-out scores, so they carry no class prior."""
        scalings = [_unit_length(name, X) for name, X in data.features.items()]
        scaled = [scaling(X) for scaling, X in zip(scalings, data.features.values(), strict=True)]
        kernels, sets = np.array([X @ X.T for X in scaled]), len(scaled)

        order, folds = self.inner_order(len(labels)), min(INNER_FOLDS, np.bincount(labels).min())
        fold_of = np.empty(len(labels), int)
        fold_of[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % folds
        used = fold_of[:, None] != np.arange(folds + 1)  # the last column uses everyone
        class_sizes = np.array([used[labels == label].sum(axis=0) for label in (0, 1)])
        weights = used * used.sum(axis=0) / (2 * class_sizes[labels])
        costs = (weights[:, :, None] * PENALTIES).reshape(len(labels), -1)

        best, rule = -1.0, Linear(np.zeros(len(data.columns)), 0)
        for shares in np.unique([np.full(sets, 1 / sets)], axis=0).tolist() + np.eye(sets).tolist() * (sets > 1):
            if not (kernel := np.tensordot(shares, kernels, 1)).any():
                continue
            duals = fit_dual(kernel + 1, labels, costs).reshape(len(labels), folds + 1, -1)
            inner = np.tensordot(kernel + 1, duals, 1)[np.arange(len(labels)), fold_of]
            for held_out, dual in zip(inner.T, duals[:, -1].T, strict=True):
                if (merit := auc(held_out, labels)) > best:
                    midpoint = (held_out[labels == 0].mean() + held_out[labels == 1].mean()) / 2
                    parts = zip(shares, scaled, scalings, strict=True)
                    slopes = np.concatenate([share * dual @ X * scaling.factor for share, X, scaling in parts])
                    intercept = dual.sum() - midpoint - slopes @ np.concatenate([s.mean for s in scalings])
                    best, rule = merit, Linear(slopes / (held_out.std() or 1), intercept / (held_out.std() or 1))
        return Fit(rule)


def _unit_length(name: str, X: np.ndarray) -> Scaling:
    """Centres a feature set, and gives its rows a mean squared length of 1."""
    scaling = Scaling(X.mean(axis=0), np.ones(X.shape[1])) if FEATURE_SETS[name].one_scale else Scaling.fit(X)
    return Scaling(scaling.mean, scaling.factor / (np.sqrt(X.var(axis=0) @ scaling.factor**2) or 1))
