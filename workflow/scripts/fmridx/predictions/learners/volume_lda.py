"""`volume_lda`: the search over d and volumes, for all trainings in one pass over the files."""

from dataclasses import dataclass

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import Learner, Outcome, Training
from fmridx.predictions.model import Model, Preparation
from fmridx.predictions.volumes.discriminant import Discriminant
from fmridx.predictions.volumes.search import HELD_OUT, Choice, dimension_grid, search_volumes
from fmridx.predictions.volumes.stack import VolumeStack


@dataclass
class VolumeRule:
    d: int
    selected: list[int]
    alignment: str
    discriminant: Discriminant

    def scores(self, data: Dataset) -> np.ndarray:
        stack = VolumeStack(data.volumes, data.reference, self.alignment)
        return self.discriminant.scores(stack.volumes(self.d, self.selected))


class VolumeSelection(Learner):
    def model(self, data: Dataset, labels: np.ndarray) -> Model:
        (choice,), stack = self.choose(data, labels[None]), self.stack(data)
        volumes, correction = (
            stack.volumes(choice.d, choice.selected),
            self.analysis.settings["volume_lda"]["correction"],
        )
        rule = VolumeRule(choice.d, choice.selected, stack.alignment, Discriminant.fit(volumes, labels, correction))
        return Model(Preparation(), rule)

    def outcomes(self, data: Dataset, trainings: list[Training]) -> list[Outcome]:
        roles = np.full((len(trainings), len(data.subjects)), HELD_OUT)
        for row, training in zip(roles, trainings, strict=True):
            row[training.split.train] = training.labels
        return [
            Outcome(
                c.scores[t.split.test], [("volume", str(v + 1), f"d={c.d}") for v in c.selected], c.selection_accuracy
            )
            for c, t in zip(self.choose(data, roles), trainings, strict=True)
        ]

    def choose(self, data: Dataset, roles: np.ndarray) -> list[Choice]:
        """`roles` are as `search_volumes` takes them."""
        stack, settings = self.stack(data), self.analysis.settings["volume_lda"]
        grid = dimension_grid(stack.counts[(roles != HELD_OUT).any(axis=0)].min(), settings["grid"])
        return search_volumes(stack, roles.astype(np.int8), grid, settings["correction"])

    def stack(self, data: Dataset) -> VolumeStack:
        return VolumeStack(data.volumes, data.reference, self.analysis.settings.get("lle", {}).get("alignment", "none"))
