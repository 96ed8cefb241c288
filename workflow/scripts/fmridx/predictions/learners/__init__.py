"""The classifiers, one module each. A learner is handed its training subjects' labels and no others."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.model import Model, Preparation, Rule
from fmridx.predictions.splits import Split
from fmridx.threads import parallel, progress


class Training(NamedTuple):
    split: Split
    labels: np.ndarray  # of the split's training rows


class Fit(NamedTuple):
    rule: Rule
    selected: Sequence[tuple[str, Any, Any]] = ()  # as Dataset.columns, in the order chosen
    selection_accuracy: float = np.nan


class Outcome(NamedTuple):
    """What came of one training."""

    scores: np.ndarray  # of the split's test rows
    selected: Sequence[tuple[str, Any, Any]] = ()
    selection_accuracy: float = np.nan


class Learner(ABC):
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @abstractmethod
    def model(self, data: Dataset, labels: np.ndarray) -> Model:
        """Train on everyone."""

    @abstractmethod
    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        """Train and score many times over, sharing what work can be shared."""


class ColumnLearner(Learner):
    """A learner of features in columns. It need only say how it fits prepared rows."""

    @abstractmethod
    def fit(self, data: Dataset, labels: np.ndarray) -> Fit: ...

    def model(self, data: Dataset, labels: np.ndarray) -> Model:
        preparation, prepared = Preparation.fit_transform(self.analysis, data, np.ones(len(labels), bool))
        return Model(preparation, self.fit(prepared, labels).rule)

    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        """The steps need no labels, so trainings on the same rows share them."""
        alike = defaultdict(list)
        for number, training in enumerate(trainings):
            alike[training.split.train.tobytes()].append(number)

        with parallel() as threaded:
            over_folds, within_fold = (threaded, map) if len(alike) > 1 else (map, threaded)

            def run_fold(numbers: list[int]) -> dict[int, Outcome]:
                split = trainings[numbers[0]].split
                _, prepared = Preparation.fit_transform(self.analysis, data, split.train)
                train, test = prepared.take(split.train), prepared.take(split.test)
                fits = within_fold(lambda number: self.fit(train, trainings[number].labels), numbers)
                return {n: Outcome(fit.rule.scores(test), *fit[1:]) for n, fit in zip(numbers, fits, strict=True)}

            done: dict[int, Outcome] = {}
            for outcomes in progress(over_folds(run_fold, alike.values()), "folds", len(alike)):
                done |= outcomes
        return [done[number] for number in range(len(trainings))]

    def inner_order(self, rows: int) -> np.ndarray:
        """An order of the training rows for inner folds, which would otherwise follow the table's sites."""
        return np.random.default_rng(self.analysis.seed).permutation(rows)
