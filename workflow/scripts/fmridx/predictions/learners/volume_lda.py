"""`volume_lda`: the search over d and volumes, for all trainings in one pass over the files."""

from dataclasses import dataclass

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import Fit, Learner, Outcome, Training
from fmridx.predictions.model import Preparation
from fmridx.predictions.splits import Split, inner_folds
from fmridx.predictions.volumes.discriminant import Discriminant
from fmridx.predictions.volumes.search import HELD_OUT, Choice, dimension_grid, search_volumes
from fmridx.predictions.volumes.stack import VolumeStack

CALIBRATION_FOLDS = 3  # each repeats the whole search, since the scores that chose the volumes are optimistic


@dataclass
class VolumeRule:
    d: int
    selected: list[int]
    alignment: str
    discriminant: Discriminant

    def volumes(self, data: Dataset) -> np.ndarray:
        return VolumeStack(data.volumes, data.reference, self.alignment).volumes(self.d, self.selected)

    def scores(self, data: Dataset) -> np.ndarray:
        return self.discriminant.scores(self.volumes(data))


class VolumeSelection(Learner):
    def trained(self, data: Dataset, labels: np.ndarray) -> tuple[Preparation, Fit]:
        ((choice, inner),), stack = (
            self._nested(data, [Training(Split.everyone(len(labels)), labels)]),
            self.stack(data),
        )
        volumes, correction = (
            stack.volumes(choice.d, choice.selected),
            self.analysis.settings["volume_lda"]["correction"],
        )
        rule = VolumeRule(choice.d, choice.selected, stack.alignment, Discriminant.fit(volumes, labels, correction))
        return Preparation(), Fit(rule, inner, _named(choice), choice.selection_accuracy)

    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        return [
            Outcome(choice.scores[training.split.test], inner, _named(choice), choice.selection_accuracy)
            for training, (choice, inner) in zip(trainings, self._nested(data, trainings), strict=True)
        ]

    def scores(self, data: Dataset, trainings: list[Training]) -> list[np.ndarray]:
        choices = iter(self.choose(data, np.vstack([_roles(training) for training in trainings])))
        return [np.array([next(choices).scores[split.test] for _ in labellings]) for split, labellings in trainings]

    def choose(self, data: Dataset, roles: np.ndarray) -> list[Choice]:
        """`roles` are as `search_volumes` takes them."""
        stack, settings = self.stack(data), self.analysis.settings["volume_lda"]
        grid = dimension_grid(stack.counts[(roles != HELD_OUT).any(axis=0)].min(), settings["grid"])
        return search_volumes(stack, roles.astype(np.int8), grid, settings["correction"])

    def stack(self, data: Dataset) -> VolumeStack:
        return VolumeStack(data.volumes, data.reference, self.analysis.settings.get("lle", {}).get("alignment", "none"))

    def _nested(self, data: Dataset, trainings: list[Training]) -> list[tuple[Choice, np.ndarray]]:
        """Each training's choice, and its inner held-out scores. Those are 0 if a group is too small for them."""
        searches = []
        for training in trainings:
            rows, order = np.flatnonzero(training.split.train), training.split.order(self.analysis.seed)
            folds, families = np.full(len(data.subjects), -1), data.subjects["family"].to_numpy()[rows[order]]
            folds[rows[order]] = inner_folds(training.labels[order], CALIBRATION_FOLDS, families)
            inner = np.where(folds == np.arange(CALIBRATION_FOLDS)[:, None], HELD_OUT, _roles(training))
            possible = min((inner == group).sum(axis=1).min() for group in (0, 1)) > 1
            searches.append((folds[rows], rows, [_roles(training), *(inner if possible else [])]))
        choices, results = iter(self.choose(data, np.vstack([roles for _, _, roles in searches]))), []
        for folds, rows, roles in searches:
            choice, *nested = (next(choices) for _ in roles)
            scores = [one.scores * len(choice.selected) / len(one.selected) for one in nested]  # on the same scale
            results.append((choice, np.array(scores)[folds, rows] if nested else np.zeros(len(rows))))
        return results


def _roles(training: Training) -> np.ndarray:
    roles = np.full((*training.labels.shape[:-1], len(training.split.train)), HELD_OUT)
    roles[..., training.split.train] = training.labels
    return roles


def _named(choice: Choice) -> list[tuple[str, str, str]]:
    return [("volume", str(volume + 1), f"d={choice.d}") for volume in choice.selected]
