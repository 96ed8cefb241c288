"""Whether a subject from elsewhere is like those who trained a model. Beyond them, its calibration does not hold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.predictions.model import Rule
from fmridx.stats.scaling import Scaling

LEAST_SHIFT = 0.1  # in the features' standard deviations


@dataclass
class Extent:
    """How far the training subjects lie from their centre, in the standardised features that a rule reads."""

    scaling: Scaling
    limit: float  # of a subject's root mean square
    # Of a subject's mean. Another pipeline moves all features a little, and one way, which adds up in a score.
    shift_limit: float = np.inf

    @classmethod
    def fit(cls, rule: Rule, prepared: Dataset) -> Self:
        """The limits are the wider of each group's own, since a few patients may lie far from many controls."""
        X, labels = _read_by(rule, prepared), prepared.subjects["label"].to_numpy(float)
        scaling = Scaling.fit(np.nan_to_num(X))
        distances, shifts = _places(scaling(X))
        groups = [labels == 0, labels == 1] if set(labels) == {0, 1} else [np.ones(len(X), bool)]
        limits = np.max([_limits(distances[group], shifts[group]) for group in groups], axis=0)
        return cls(scaling, *(limits * (1 + 4 / len(X))).tolist())  # newcomers did not help to set the centre

    def unusual(self, rule: Rule, prepared: Dataset) -> np.ndarray:
        """(subject,) bool."""
        distances, shifts = _places(self.scaling(_read_by(rule, prepared)))
        return (distances > self.limit) | (np.abs(shifts) > self.shift_limit)


def _limits(distances: np.ndarray, shifts: np.ndarray) -> tuple[float, float]:
    usual = float(np.median(distances))
    spread = float(np.median(np.abs(distances - usual)))
    return max(1.5 * usual, usual + 7 * spread), abs(shifts.mean()) + max(5 * shifts.std(), LEAST_SHIFT)


def _places(standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.nan_to_num(standardised)
    return np.sqrt(np.mean(known**2, axis=1)), known.mean(axis=1)


def _read_by(rule: Rule, prepared: Dataset) -> np.ndarray:
    if hasattr(rule, "volumes"):
        return rule.volumes(prepared).reshape(len(prepared.subjects), -1)
    return prepared.matrix
