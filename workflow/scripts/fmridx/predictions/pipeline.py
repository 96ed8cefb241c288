"""The pipeline for features in columns: tangent space or imputation, adjustment, then a classifier."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from fmridx.predictions import steps
from fmridx.predictions.classifiers import HELD_OUT, Fit
from fmridx.predictions.dataset import Dataset
from fmridx.stats.scaling import impute
from fmridx.threads import parallel, progress

# Given the prepared feature sets and the training rows, a function from those rows' labels to a fit.
Classifier = Callable[[dict[str, np.ndarray], np.ndarray], Callable[[np.ndarray], Fit]]


def run_pipeline(classifier: Classifier, data: Dataset, roles: np.ndarray) -> list[Fit]:
    """The steps before the classifier need no labels, so tasks with the same training rows share them."""
    folds = defaultdict(list)
    for task, row in enumerate(roles):
        folds[(row != HELD_OUT).tobytes()].append(task)

    with parallel() as threaded:
        over_folds, over_tasks = (threaded, map) if len(folds) > 1 else (map, threaded)

        def run_fold(tasks: list[int]) -> dict[int, Fit]:
            train = roles[tasks[0]] != HELD_OUT
            fit = classifier(_prepare(data, train), train)
            return dict(zip(tasks, over_tasks(fit, roles[tasks][:, train].astype(int)), strict=True))

        fits: dict[int, Fit] = {}
        for done in progress(over_folds(run_fold, folds.values()), "folds", len(folds)):
            fits |= done
    return [fits[task] for task in range(len(roles))]


def shuffle(train: np.ndarray, seed: int) -> np.ndarray:
    """An order of the training rows for inner folds, which would otherwise follow the table's sites."""
    return np.random.default_rng(seed).permutation(train.sum())


def _prepare(data: Dataset, train: np.ndarray) -> dict[str, np.ndarray]:
    prepared = {}
    for name, X in data.features.items():
        X = steps.tangent(X, train) if name == "tangent" else impute(X, train)
        prepared[name] = X if data.nuisance is None else steps.adjust(X, data.nuisance, train)
    return prepared
