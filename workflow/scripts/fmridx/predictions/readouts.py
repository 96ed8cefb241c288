"""From a score to what the user asked for: the probability of being a patient, or a number in its own units."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fmridx.predictions.steps import FEWEST_TO_AVERAGE
from fmridx.stats.sites import balancing_weights, site_numbers

NOISE = 3  # the t² that tuned, cross-validated scores commonly reach by chance


@dataclass
class Calibration:
    """The log odds of two normal groups with one variance, fitted to scores that were held out within training."""

    slope: float
    midpoint: float
    prevalence: float  # in training

    @classmethod
    def fit(cls, held_out: np.ndarray, labels: np.ndarray, subjects: pd.DataFrame) -> Self:
        """The slope shrinks to 0 as the groups' difference nears chance, so that no evidence gives the prevalence."""
        weights = balancing_weights(labels, site_numbers(subjects))
        midpoint, difference, total = group_moments(held_out, labels, weights)
        within = max(total - difference**2 / 4, total / len(labels))
        families = subjects["family"].nunique() / (weights**2).mean()
        t_squared = difference**2 / within * families / 4 if difference > 1e-12 else 0
        slope = difference / within * (1 - NOISE / t_squared) if t_squared > NOISE else 0.0
        return cls(float(slope), float(midpoint), float(labels.mean().clip(1e-3, 1 - 1e-3)))

    def __call__(
        self, scores: np.ndarray, subjects: pd.DataFrame, prevalence: float | None, unusual: np.ndarray
    ) -> np.ndarray:
        """Training says nothing of what an `unusual` subject's score means, so it counts as no evidence."""
        share, evidence = prevalence or self.prevalence, np.where(unusual, 0, self.slope * (scores - self.midpoint))
        return (1 + np.tanh((evidence + np.log(share / (1 - share))) / 2)) / 2


@dataclass
class SiteLevels:
    """A number is learnt as its distance from its site's training mean, which this adds back."""

    means: dict[str, float]
    overall: float  # for a site that training hardly saw
    unit: float  # of the scores

    @classmethod
    def fit(cls, values: np.ndarray, subjects: pd.DataFrame, unit: float) -> Self:
        by_site = pd.Series(values).groupby(subjects["site"].to_numpy())
        return cls(by_site.mean()[by_site.size() >= FEWEST_TO_AVERAGE].to_dict(), float(values.mean()), unit)

    def __call__(self, scores: np.ndarray, subjects: pd.DataFrame, *unused: object) -> np.ndarray:
        return self.unit * scores + np.array([self.means.get(site, self.overall) for site in subjects["site"]])


def group_moments(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    """Under balancing weights: the midpoint of the groups' mean scores, their difference, and the total variance."""
    midpoint = (weights * scores).mean(axis=-1)
    deviations = scores - midpoint[..., None]
    return midpoint, 4 * (weights * deviations * labels).mean(axis=-1), (weights * deviations**2).mean(axis=-1)
