"""Run a classifier under a protocol, and keep each held-out score and each fold's selection."""

from typing import Any

import numpy as np
import pandas as pd

from fmridx.predictions import classifiers
from fmridx.predictions.classifiers import HELD_OUT
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.protocols import ALWAYS_TRAINS, PROTOCOLS


def evaluate(
    data: Dataset, classifier: str, protocol: str, settings: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions, one row for each held-out subject and repeat, and the selections."""
    folds = PROTOCOLS[protocol](data.subjects, settings)
    labels = np.broadcast_to(data.subjects["label"].to_numpy(), folds.shape)
    scores, selections = held_out_scores(data, classifier, folds, labels, settings)
    tables = [
        prediction_table(data.subjects.assign(repeat=repeat, fold=fold), score)[fold != ALWAYS_TRAINS]
        for repeat, (fold, score) in enumerate(zip(folds, scores, strict=True))
    ]
    return pd.concat(tables, ignore_index=True), selections


def held_out_scores(
    data: Dataset, classifier: str, folds: np.ndarray, labels: np.ndarray, settings: dict[str, Any]
) -> tuple[np.ndarray, pd.DataFrame]:
    """`folds` and `labels` are (repeat, subject), as are the scores."""
    tasks = [(repeat, fold) for repeat, row in enumerate(folds) for fold in np.unique(row[row != ALWAYS_TRAINS])]
    roles = np.array([np.where(folds[repeat] == fold, HELD_OUT, labels[repeat]) for repeat, fold in tasks])
    # A fold that leaves fewer than two of a group to learn from scores a constant 0.
    usable = np.flatnonzero(((roles == 0).sum(axis=1) > 1) & ((roles == 1).sum(axis=1) > 1))
    fits = classifiers.run(classifier, data, roles[usable], settings) if len(usable) else []

    scores, selections = np.zeros(folds.shape), []
    for task, fit in zip(usable, fits, strict=True):
        (repeat, fold), held = tasks[task], roles[task] == HELD_OUT
        scores[repeat, held] = fit.scores[held]
        selections += [(repeat, fold, rank + 1, *column) for rank, column in enumerate(fit.selected)]
    return scores, pd.DataFrame(selections, columns=["repeat", "fold", "rank", "feature", "source", "target"])


def prediction_table(subjects: pd.DataFrame, scores: np.ndarray) -> pd.DataFrame:
    """Predicted groups take the scored cohort's own names where it has them."""
    scored = subjects[subjects["fold"] != ALWAYS_TRAINS]
    names = []
    for label in (0, 1):
        known = scored if (scored["label"] == label).any() else subjects
        names.append(" or ".join(sorted(set(known.loc[known["label"] == label, "group"]))))
    table = subjects.assign(predicted=np.where(scores > 0, names[1], names[0]), score=scores)
    table["label"] = table["label"].astype("Int64")
    return table[["subject", "repeat", "group", "predicted", "score", "label", "fold", "site", "family"]]
