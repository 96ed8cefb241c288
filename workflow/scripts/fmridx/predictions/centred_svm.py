"""An RBF SVM whose scores carry no class prior."""

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from fmridx.predictions.steps import midpoint


def inner_folds(y: np.ndarray, folds: int) -> np.ndarray:
    """(fold, subject): who is held out. There are no more folds than the smaller class has members."""
    splits = StratifiedKFold(min(folds, np.bincount(y).min())).split(y, y)
    return np.array([np.bincount(test, minlength=len(y)) for _, test in splits], bool)


def fit_centred_svm(X: np.ndarray, y: np.ndarray, held: np.ndarray) -> tuple[SVC, float]:
    """An SVM that weighs both classes alike, and the threshold at which its inner held-out scores are centred."""

    def fit(rows: np.ndarray | slice) -> SVC:
        weights = len(y[rows]) / (2 * np.bincount(y[rows]))
        return SVC(gamma="auto").fit(X[rows], y[rows], sample_weight=weights[y[rows]])

    inner = np.empty(len(y))
    for test in held:
        inner[test] = fit(~test).decision_function(X[test])
    return fit(slice(None)), midpoint(inner, y)
