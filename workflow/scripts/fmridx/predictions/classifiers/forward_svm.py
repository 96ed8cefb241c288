"""`forward_svm`: ForwardSVM on all the feature sets side by side."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fmridx.predictions.classifiers import Fit
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.forward_svm import ForwardSVM
from fmridx.predictions.pipeline import run_pipeline, shuffle


def run(data: Dataset, roles: np.ndarray, settings: dict[str, Any]) -> list[Fit]:
    def classifier(features: dict[str, np.ndarray], train: np.ndarray) -> Callable[[np.ndarray], Fit]:
        X, order = np.hstack(list(features.values())), shuffle(train, settings["seed"])
        training = X[np.flatnonzero(train)[order]]

        def fit(labels: np.ndarray) -> Fit:
            model = ForwardSVM(**settings["forward_svm"]).fit(training, labels[order])
            selected = [data.columns[column] for column in model.selected_]
            return Fit(model.decision_function(X), selected, model.selection_accuracy_)

        return fit

    return run_pipeline(classifier, data, roles)
