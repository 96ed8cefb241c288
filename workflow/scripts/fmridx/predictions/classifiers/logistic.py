"""`logistic`: tuned ridge logistic regression, which also weighs the feature sets against one another."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fmridx.predictions.classifiers import Fit
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.logistic import kernels, tuned_scores
from fmridx.predictions.pipeline import run_pipeline, shuffle
from fmridx.stats.scaling import standardise


def run(data: Dataset, roles: np.ndarray, settings: dict[str, Any]) -> list[Fit]:
    def classifier(features: dict[str, np.ndarray], train: np.ndarray) -> Callable[[np.ndarray], Fit]:
        # Tangent coordinates already share one scale.
        scaled = [X if name == "tangent" else standardise(X, train) for name, X in features.items()]
        candidates, order = kernels(scaled, train), shuffle(train, settings["seed"])
        return lambda labels: Fit(tuned_scores(candidates, train, labels, order), [], np.nan)

    return run_pipeline(classifier, data, roles)
