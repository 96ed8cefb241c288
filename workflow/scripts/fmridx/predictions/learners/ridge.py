"""`ridge`: ridge regression for a number. Its scores are linear in the labels, so many labellings cost little more."""

import numpy as np
import pandas as pd

from fmridx.predictions.learners import INNER_FOLDS
from fmridx.predictions.learners.kernels import KernelLearner, Tuned, in_own_units
from fmridx.predictions.splits import inner_folds

PENALTIES = np.array([100, 10, 1, 0.1, 0.01])  # for features scaled to a mean squared length of 1


class Ridge(KernelLearner):
    def tune(self, kernel: np.ndarray, labellings: np.ndarray, subjects: pd.DataFrame) -> Tuned:
        """Choose the penalty by the inner folds' squared error."""
        folds = inner_folds(np.zeros(len(kernel), int), INNER_FOLDS, subjects["family"].to_numpy())
        inner, shifts = np.empty((2, len(PENALTIES), *labellings.shape))
        for held in (folds == fold for fold in np.unique(folds)):
            duals, intercepts = _solve(kernel[np.ix_(~held, ~held)], labellings[:, ~held])
            inner[..., held] = duals @ kernel[np.ix_(~held, held)] + intercepts[..., None]
            shifts[..., held] = inner[..., held] - labellings[:, ~held].mean(axis=1, keepdims=True)
        errors = ((inner - labellings) ** 2).mean(axis=-1)
        best = errors.argmin(axis=0), np.arange(len(labellings))
        duals, intercepts = _solve(kernel, labellings)
        spread = np.sqrt((shifts[best] ** 2).mean(axis=-1))
        return in_own_units(-errors[best], duals[best], intercepts[best], inner[best], spread)


def _solve(kernel: np.ndarray, labellings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (penalty, labelling, subject) duals, and the intercepts, which are not penalised."""
    row_means, means = kernel.mean(axis=0), labellings.mean(axis=1)
    values, vectors = np.linalg.eigh(kernel - row_means - row_means[:, None] + row_means.mean())
    duals = (labellings - means[:, None]) @ vectors / (values + PENALTIES[:, None, None]) @ vectors.T
    return duals, means - duals @ row_means
