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
        """A new subject lies a little further out than those who set the centre, so the limits are generous."""
        X = _read_by(rule, prepared)
        scaling, leeway = Scaling.fit(np.nan_to_num(X)), 1 + 4 / len(X)
        distances, shifts = _places(scaling(X))
        usual = np.median(distances)
        limit = max(1.5 * usual, usual + 7 * np.median(np.abs(distances - usual)))
        return cls(scaling, float(limit * leeway), float(max(5 * shifts.std(), LEAST_SHIFT) * leeway))

    def unusual(self, rule: Rule, prepared: Dataset) -> np.ndarray:
        """(subject,) bool."""
        distances, shifts = _places(self.scaling(_read_by(rule, prepared)))
        return (distances > self.limit) | (np.abs(shifts) > self.shift_limit)


def _places(standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    known = np.nan_to_num(standardised)
    return np.sqrt(np.mean(known**2, axis=1)), known.mean(axis=1)


def _read_by(rule: Rule, prepared: Dataset) -> np.ndarray:
    if hasattr(rule, "volumes"):
        return rule.volumes(prepared).reshape(len(prepared.subjects), -1)
    return prepared.matrix
