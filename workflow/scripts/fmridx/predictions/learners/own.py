"""A user's own scikit-learn estimator, with an optional grid that inner folds tune."""

import sys
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import ParameterGrid

from fmridx.errors import InputError
from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import INNER_FOLDS, ColumnLearner, Fit
from fmridx.predictions.splits import inner_folds
from fmridx.stats.ranks import auc
from fmridx.stats.sites import site_numbers


@dataclass
class EstimatorRule:
    estimator: Any

    def scores(self, data: Dataset) -> np.ndarray:
        if not len(data.subjects):
            return np.zeros(0)
        if is_regressor(self.estimator):
            return np.ravel(self.estimator.predict(data.matrix))
        if hasattr(self.estimator, "decision_function"):
            return np.ravel(self.estimator.decision_function(data.matrix))
        control, patient = np.clip(self.estimator.predict_proba(data.matrix), 1e-6, 1).T
        return np.log(patient / control)


class Own(ColumnLearner):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.candidates = candidates(analysis)

    def fit(self, data: Dataset, labels: np.ndarray) -> Fit:
        inner, sites = (
            np.array([self._inner_scores(one, data, labels) for one in self.candidates]),
            site_numbers(data.subjects),
        )
        merits = -((inner - labels) ** 2).mean(axis=1) if self.analysis.target else auc(inner, labels, sites)
        best = np.nan_to_num(merits).argmax()
        return Fit(_fitted(self.candidates[best], data, labels), inner[best])

    def score_each(self, data: Dataset, labellings: np.ndarray, test: Dataset) -> np.ndarray:
        """With nothing to tune, the scores need no inner folds."""
        if len(self.candidates) > 1:
            return super().score_each(data, labellings, test)
        return np.array([_fitted(self.candidates[0], data, labels).scores(test) for labels in labellings])

    def _inner_scores(self, estimator: Any, data: Dataset, labels: np.ndarray) -> np.ndarray:
        groups = np.zeros(len(labels), int) if self.analysis.target else labels
        folds, scores = inner_folds(groups, INNER_FOLDS, data.subjects["family"].to_numpy()), np.zeros(len(labels))
        for held in (folds == fold for fold in np.unique(folds)):
            scores[held] = _fitted(estimator, data.take(~held), labels[~held]).scores(data.take(held))
        return scores


def _fitted(estimator: Any, data: Dataset, labels: np.ndarray) -> EstimatorRule:
    return EstimatorRule(clone(estimator).fit(data.matrix, labels))


def candidates(analysis: Analysis) -> list[Any]:
    """An unfitted estimator for each point of the grid. Whatever the user left unseeded takes the study's seed."""
    own = analysis.settings["own"]
    try:
        if "" not in sys.path:
            sys.path.append("")  # so that a module in the study's folder can be named
        made = resolve_name(own["import"]) if isinstance(own["import"], str) else own["import"]
        estimator = clone(made(**own["params"]) if callable(made) else made)
        unseeded = [
            key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, analysis.seed))
        found = [clone(estimator).set_params(**point) for point in ParameterGrid(own["grid"])]
        for one in found:
            if hasattr(one, "_parameter_constraints"):
                one._validate_params()
        suits = is_regressor(estimator) if analysis.target else is_classifier(estimator)
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"The classifier `{own['import']}` cannot be made ({type(error).__name__}: {error}). Name a scikit-learn "
            "estimator that is installed or lies in the study's folder, and check its `params` and `grid`."
        ) from error
    if not suits:
        kind = "regressor, which a numeric `target`" if analysis.target else "classifier, which a diagnosis"
        raise InputError(f"`{own['import']}` is no scikit-learn {kind} needs. Choose another estimator.")
    if not analysis.target and not all(hasattr(e, "decision_function") or hasattr(e, "predict_proba") for e in found):
        raise InputError(f"`{own['import']}` gives no scores. Choose one with `decision_function` or `predict_proba`.")
    return found
