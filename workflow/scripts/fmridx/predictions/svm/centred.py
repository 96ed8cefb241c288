"""An RBF SVM on selected features, whose scores carry no class prior."""

import numpy as np
from sklearn.svm import SVC

from fmridx.predictions.splits import inner_folds
from fmridx.predictions.svm.machine import Machine
from fmridx.stats.scaling import Scaling
from fmridx.stats.ttest import t_statistic


def held_in_inner_folds(y: np.ndarray, folds: int, families: np.ndarray | None = None) -> np.ndarray:
    """(fold, subject): who is held out. There are no more folds than the smaller class has members."""
    fold_of = inner_folds(y, min(folds, np.bincount(y).min()), families)
    return fold_of == np.unique(fold_of)[:, None]


def balanced_svm(X: np.ndarray, y: np.ndarray, columns: np.ndarray) -> Machine:
    """Weighs both classes alike. The chosen columns are standardised, C is 1, and gamma is 1 / columns."""
    scaling, weights = Scaling.fit(X[:, columns]), len(y) / (2 * np.bincount(y))
    svm = SVC(gamma="auto").fit(scaling(X[:, columns]), y, sample_weight=weights[y])
    return Machine(columns, scaling, svm.support_vectors_, svm.dual_coef_[0], float(svm.intercept_[0]))


def centred_svm(X: np.ndarray, y: np.ndarray, columns: np.ndarray, held: np.ndarray) -> tuple[Machine, np.ndarray]:
    """The SVM and its inner held-out scores, both shifted so that 0 is halfway between the classes' medians.

    Selection displaces the smaller class most, so new subjects lean towards the larger. To see that lean, each
    inner fold selects afresh: as many columns, by t-test alone.
    """
    machine, inner = balanced_svm(X, y, columns), np.empty(len(y))
    for test in held:
        training = X[~test]
        strongest = np.argsort(-np.abs(t_statistic(training, y[~test])), kind="stable")[: len(columns)]
        inner[test] = balanced_svm(training, y[~test], strongest).scores(X[test])
    threshold = float(np.median(inner[y == 0]) + np.median(inner[y == 1])) / 2
    machine.intercept -= threshold
    return machine, inner - threshold
