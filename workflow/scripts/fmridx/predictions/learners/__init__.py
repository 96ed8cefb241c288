"""The classifiers, one module each. A learner is handed its training subjects' labels and no others.

A label is 0 or 1 for a diagnosis. For a number, it is the distance from the site's training mean.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fmridx.methods.analysis import Analysis
from fmridx.predictions.condensed import condense, prepare
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.model import Preparation, Rule
from fmridx.predictions.splits import Split
from fmridx.stats.sites import centred, cosine, site_numbers
from fmridx.threads import parallel, progress

INNER_FOLDS = 5
T = TypeVar("T")


class Training(NamedTuple):
    split: Split
    labels: np.ndarray  # of the split's training rows: (subject,), or (labelling, subject) to try many


class Fit(NamedTuple):
    rule: Rule
    inner_scores: np.ndarray  # each training subject's score while it was held out; these calibrate the rule
    selected: Sequence[tuple[str, Any, Any]] = ()  # as Dataset.columns, in the order chosen
    selection_accuracy: float = np.nan
    unit: float = 1.0  # of the scores, in a numeric target's own units


class Outcome(NamedTuple):
    """What came of one training."""

    scores: np.ndarray  # of the split's test rows
    inner_scores: np.ndarray  # of its training rows
    selected: Sequence[tuple[str, Any, Any]] = ()
    selection_accuracy: float = np.nan
    unit: float = 1.0
    pattern: np.ndarray | None = None  # each column's correlation with the training scores, within site
    condensed: Mapping[str, np.ndarray] = {}


class Learner(ABC):
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis

    @abstractmethod
    def trained(self, data: Dataset, labels: np.ndarray) -> tuple[Preparation, Fit]:
        """Train on everyone, as `outcomes` would for a first split."""

    @abstractmethod
    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        """Train many times over, sharing what work can be shared."""

    @abstractmethod
    def scores(self, data: Dataset, trainings: list[Training]) -> list[np.ndarray]:
        """Only the (labelling, test subject) scores, for trainings with many labellings."""


class ColumnLearner(Learner):
    """A learner of features in columns. It need only say how it fits prepared rows, which come in random order."""

    @abstractmethod
    def fit(self, data: Dataset, labels: np.ndarray) -> Fit: ...

    def score_each(self, data: Dataset, labellings: np.ndarray, test: Dataset) -> np.ndarray:
        return np.array([self.fit(data, labels).rule.scores(test) for labels in labellings])

    def trained(self, data: Dataset, labels: np.ndarray) -> tuple[Preparation, Fit]:
        everyone = Split.everyone(len(labels))
        preparation, prepared = Preparation.fit_transform(self.analysis, data, everyone.train)
        order = everyone.order(self.analysis.seed)
        fit = self.fit(prepared.take(order), labels[order])
        return preparation, fit._replace(inner_scores=fit.inner_scores[np.argsort(order)])

    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        def outcome(prepared: Dataset, training: Training) -> Outcome:
            train, labels, order = self._training_rows(prepared, training)
            fit, sites = self.fit(train, labels), site_numbers(train.subjects)
            return Outcome(
                fit.rule.scores(prepared.take(training.split.test)),
                fit.inner_scores[np.argsort(order)],
                fit.selected,
                fit.selection_accuracy,
                fit.unit,
                cosine(centred(train.matrix.T, sites), centred(fit.rule.scores(train), sites)).astype(np.float32),
                condense(self.analysis, prepared, training.split),
            )

        return self._each(data, trainings, outcome)

    def scores(self, data: Dataset, trainings: list[Training]) -> list[np.ndarray]:
        def of_labellings(prepared: Dataset, training: Training) -> np.ndarray:
            train, labellings, _ = self._training_rows(prepared, training)
            return self.score_each(train, labellings, prepared.take(training.split.test))

        return self._each(data, trainings, of_labellings)

    def _training_rows(self, prepared: Dataset, training: Training) -> tuple[Dataset, np.ndarray, np.ndarray]:
        """The rows and their labels in the split's own order, and that order."""
        order = training.split.order(self.analysis.seed)
        return prepared.take(np.flatnonzero(training.split.train)[order]), training.labels[..., order], order

    def _each(self, data: Dataset, trainings: list[Training], work: Callable[[Dataset, Training], T]) -> list[T]:
        """Do the work on each training's prepared data. Trainings share their label-free steps."""
        alike = defaultdict(list)
        for number, training in enumerate(trainings):
            alike[training.split.prepared_on.tobytes()].append(number)

        with parallel() as threaded:
            over_folds, within_fold = (threaded, map) if len(alike) > 1 else (map, threaded)

            def run_fold(numbers: list[int]) -> dict[int, T]:
                prepared = prepare(self.analysis, data, trainings[numbers[0]].split)
                prepared = replace(prepared, subjects=prepared.subjects[["site", "family"]])  # quicker to take rows of
                done = within_fold(partial(work, prepared), [trainings[number] for number in numbers])
                return dict(zip(numbers, done, strict=True))

            done: dict[int, T] = {}
            for results in progress(over_folds(run_fold, alike.values()), "folds", len(alike)):
                done |= results
        return [done[number] for number in range(len(trainings))]
