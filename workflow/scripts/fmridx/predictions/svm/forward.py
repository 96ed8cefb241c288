"""The two-step paper's classifier: t-test ranking, greedy forward selection and an RBF SVM."""

from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import stdtrit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fmridx.predictions.svm.centred import centred_svm, held_in_inner_folds
from fmridx.predictions.svm.machine import Machine
from fmridx.predictions.svm.screen import accuracy_bounds
from fmridx.stats.scaling import standardise
from fmridx.stats.ttest import t_statistic

# Ever finer passes of (solver tolerance, margin within which a decision is left open).
_PASSES = ((0.05, 0.08), (1e-3, 5e-3))
_TIE = 1e-9


class ForwardSVM(ClassifierMixin, BaseEstimator):
    """Features that pass a t-test at `alpha` are added while they raise the `cv`-fold accuracy.

    Features are standardised, C is 1, and gamma is 1 / features. A tie goes to the larger |t|. The final SVM
    weighs both classes alike and is centred on its inner held-out scores, so a score carries no class prior.

    Attributes
    ----------
    selected_ : column indices, in the order chosen. If there are none, every score is 0.
    selection_accuracy_ : the inner accuracy that chose them, which is optimistic.
    """

    def __init__(self, alpha: float = 0.05, cv: int = 5) -> None:
        self.alpha = alpha
        self.cv = cv

    def fit(self, X: Any, y: Any, families: Any = None) -> Self:
        """Rows that share a value of `families` stay together in the inner folds."""
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
        if len(sizes) != 2:
            raise ValueError(f"Only binary classification is supported, but y has {len(sizes)} class(es).")

        strength = np.abs(t_statistic(X, y))
        passing = np.count_nonzero(strength > stdtrit(len(y) - 2, 1 - self.alpha / 2))
        ranked = np.argsort(-strength, kind="stable")[:passing]
        self.selected_, self.selection_accuracy_ = ranked[:0], sizes.max() / len(y)
        self.machine_, self.inner_scores_ = Machine.constant(), np.zeros(len(y))
        held = held_in_inner_folds(y, self.cv, None if families is None else np.asarray(families))
        if not passing or any(len(set(y[~test])) < 2 for test in held):
            return self

        chosen, self.selection_accuracy_ = _select_forward(standardise(X[:, ranked]), y, held)
        self.selected_ = ranked[chosen]
        self.machine_, self.inner_scores_ = centred_svm(X, y, self.selected_, held)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """(subject,): higher means `classes_[1]`."""
        check_is_fitted(self)
        return self.machine_.scores(validate_data(self, X, reset=False))

    def predict(self, X: Any) -> np.ndarray:
        second = self.decision_function(X) > 0
        return self.classes_[second.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _select_forward(X: np.ndarray, y: np.ndarray, held: np.ndarray) -> tuple[list[int], float]:
    chosen: list[int] = []
    accuracy = 0.0
    while len(chosen) < X.shape[1] and accuracy < 1 - _TIE:
        column, reached = _best_addition(X, y, held, chosen, accuracy)
        if reached <= accuracy + _TIE:
            break
        chosen.append(column)
        accuracy = reached
    return chosen, accuracy


def _best_addition(
    X: np.ndarray, y: np.ndarray, held: np.ndarray, chosen: list[int], to_beat: float
) -> tuple[int, float]:
    """The column whose addition scores best, and its accuracy; or (-1, 0) if none can pass `to_beat`.

    The fast solver narrows the field. libsvm settles the folds that it leaves open, so the answer is libsvm's.
    """
    gamma = 1 / (len(chosen) + 1)
    base = np.exp(-np.minimum(gamma * cdist(X[:, chosen], X[:, chosen], "sqeuclidean"), 25)).astype(np.float32)
    signs = (2 * y - 1).astype(np.float32)
    columns = np.setdiff1d(np.arange(X.shape[1]), chosen)
    for tol, margin in _PASSES:
        candidates = np.ascontiguousarray(X[:, columns].T, dtype=np.float32)
        bounds = accuracy_bounds(base, candidates, gamma, signs, held, tol, margin)
        least, most = bounds.mean(axis=1).T
        alive = (most >= least.max() - _TIE) & (most > to_beat + _TIE)
        columns, bounds = columns[alive], bounds[alive]
        if not len(columns):
            break

    best = (-1, 0.0)
    for column, (least, most) in zip(columns, bounds.transpose(0, 2, 1), strict=True):
        if most.mean() <= best[1] + _TIE:
            continue
        features = X[:, [*chosen, column]]
        for fold in np.flatnonzero(least < most):
            test = held[fold]
            predicted = SVC(gamma=gamma).fit(features[~test], y[~test]).predict(features[test])
            least[fold] = np.mean(predicted == y[test])
        if least.mean() > best[1] + _TIE:
            best = (column, least.mean())
    return best
