"""Run an analysis under its protocol, and keep each held-out score and each fold's selection."""

import numpy as np
import pandas as pd

from fmridx.methods import load
from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import Learner, Outcome, Training
from fmridx.predictions.splits import splits


def learner_of(analysis: Analysis) -> Learner:
    return load(analysis.learner.code)(analysis)


def predict(analysis: Analysis, data: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions, one row for each held-out subject and repeat, and the selections."""
    subjects, labels = data.subjects, data.subjects["label"].to_numpy()
    folds = [split for repeat in range(analysis.repeats) for split in splits(analysis, subjects, repeat)]
    outcomes = train_each(analysis, data, [Training(split, labels[split.train].astype(int)) for split in folds])
    rows, selections = [], []
    for split, outcome in zip(folds, outcomes, strict=True):
        rows += [
            (split.repeat, row, split.fold, score)
            for row, score in zip(np.flatnonzero(split.test), outcome.scores, strict=True)
        ]
        selections += [(split.repeat, split.fold, rank, *column) for rank, column in enumerate(outcome.selected, 1)]
    table = pd.DataFrame(sorted(rows), columns=["repeat", "row", "fold", "score"])
    table = table.join(subjects[["subject", "group", "label", "site", "family"]].reset_index(drop=True), on="row")
    table["predicted"] = np.where(table["score"] > 0, *(_group_name(label, table, subjects) for label in (1, 0)))
    columns = ["subject", "repeat", "group", "predicted", "score", "label", "fold", "site", "family"]
    chosen = pd.DataFrame(selections, columns=["repeat", "fold", "rank", "feature", "source", "target"])
    return table.astype({"label": "Int64"})[columns], chosen


def train_each(analysis: Analysis, data: Dataset, trainings: list[Training]) -> list[Outcome]:
    """A training with fewer than two of a group to learn from scores a constant 0."""
    usable = [np.bincount(training.labels, minlength=2).min() > 1 for training in trainings]
    chosen = [training for training, use in zip(trainings, usable, strict=True) if use]
    done = iter(learner_of(analysis).outcomes(data.unlabelled(), chosen) if chosen else [])
    return [
        next(done) if use else Outcome(np.zeros(t.split.test.sum())) for t, use in zip(trainings, usable, strict=True)
    ]


def _group_name(label: int, scored: pd.DataFrame, everyone: pd.DataFrame) -> str:
    """The scored cohort's own name for a group where it has one, and else the training cohort's."""
    known = scored if (scored["label"] == label).any() else everyone
    return " or ".join(sorted(set(known.loc[known["label"] == label, "group"])))
