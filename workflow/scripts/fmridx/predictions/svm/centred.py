"""An RBF SVM on selected features, whose scores carry no class prior."""

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from fmridx.stats.scaling import Scaling
from fmridx.stats.ttest import t_statistic


def inner_folds(y: np.ndarray, folds: int) -> np.ndarray:
    """(fold, subject): who is held out. There are no more folds than the smaller class has members."""
    splits = StratifiedKFold(min(folds, np.bincount(y).min())).split(y, y)
    return np.array([np.bincount(test, minlength=len(y)) for _, test in splits], bool)


class BalancedSVM:
    """Weighs both classes alike. The chosen columns are standardised, C is 1, and gamma is 1 / columns."""

    def __init__(self, X: np.ndarray, y: np.ndarray, columns: np.ndarray) -> None:
        self.columns, X = columns, X[:, columns]
        self.scaling = Scaling.fit(X)
        weights = len(y) / (2 * np.bincount(y))
        self.svm = SVC(gamma="auto").fit(self.scaling(X), y, sample_weight=weights[y])

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.svm.decision_function(self.scaling(X[:, self.columns]))


def neutral_threshold(X: np.ndarray, y: np.ndarray, held: np.ndarray, selected: int) -> float:
    """The score halfway between the two classes' median inner held-out scores.

    Selection displaces the smaller class most, so new subjects lean towards the larger. To see that lean, each
    inner fold selects afresh: as many columns, by t-test alone.
    """
    inner = np.empty(len(y))
    for test in held:
        training = X[~test]
        columns = np.argsort(-np.abs(t_statistic(training, y[~test])), kind="stable")[:selected]
        inner[test] = BalancedSVM(training, y[~test], columns).scores(X[test])
    return (np.median(inner[y == 0]) + np.median(inner[y == 1])) / 2
