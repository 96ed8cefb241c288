"""`logistic`: ridge logistic regression, in which each site's groups weigh alike."""

import numpy as np
import pandas as pd

from fmridx.predictions.dual_logistic import DualLogistic
from fmridx.predictions.learners import INNER_FOLDS
from fmridx.predictions.learners.kernels import KernelLearner, Tuned, in_own_units
from fmridx.predictions.readouts import group_moments
from fmridx.predictions.splits import inner_folds
from fmridx.stats.ranks import auc
from fmridx.stats.sites import balancing_weights, site_numbers

PENALTIES = np.array([1.0, 10.0, 100.0])  # C, for features scaled to a mean squared length of 1
BATCH = 3000  # labellings times subjects that are solved together, so that they stay in the processor's cache


class Logistic(KernelLearner):
    def tune(self, kernel: np.ndarray, labellings: np.ndarray, subjects: pd.DataFrame) -> Tuned:
        sites, folds = site_numbers(subjects), inner_folds(labellings, INNER_FOLDS, subjects["family"].to_numpy())
        size = max(BATCH // len(kernel), 8)
        batches = [slice(first, first + size) for first in range(0, len(labellings), size)]
        solver = DualLogistic(kernel + 1)  # the 1 is the intercept
        tuned = [_tune(solver, labellings[batch], folds[batch], sites) for batch in batches]
        return Tuned(*map(np.concatenate, zip(*tuned, strict=True)))


def _tune(solver: DualLogistic, labellings: np.ndarray, folds: np.ndarray, sites: np.ndarray) -> Tuned:
    """Choose C by the inner AUC. Scores are centred on the inner ones, so they carry no class prior."""
    # Arrays are (labelling, C, inner fold, subject). After the inner folds comes the fit that uses everyone.
    labels = labellings[:, None, None]
    weights = balancing_weights(labels, sites, folds[:, None, None] != np.arange(INNER_FOLDS + 1)[:, None])
    found, fitted = solver.fit(labels, weights * PENALTIES[:, None, None])
    inner = np.take_along_axis(fitted, folds[:, None, None], 2)[:, :, 0]
    merits = np.nan_to_num(auc(inner, labels[:, 0], sites), nan=0.5)
    best = np.arange(len(labels)), merits.argmax(axis=1)
    midpoint, _, variance = group_moments(inner[best], labellings, weights[:, 0, -1])
    duals, spread = solver.duals(found[best][:, -1]), np.sqrt(variance) * (variance > 1e-8)
    return in_own_units(merits[best], duals, duals.sum(axis=1) - midpoint, inner[best] - midpoint[:, None], spread)
