"""The step that harmonises sites: parametric ComBat (Johnson et al. 2007), with no covariate and no diagnosis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fmridx.predictions.steps import FEWEST_TO_AVERAGE
from fmridx.stats.scaling import Scaling


@dataclass
class Harmonise:
    """Takes each site's shift and scale out of each feature. A site that training hardly saw is left as it is."""

    sites: list[str]
    mean: np.ndarray
    shifts: np.ndarray  # (site, feature), in the features' own units
    scales: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, subjects: pd.DataFrame) -> Self:
        members = {
            site: rows for site, rows in subjects.groupby("site").indices.items() if len(rows) >= FEWEST_TO_AVERAGE
        }
        members = members if len(members) > 1 else {}
        mean, shifts, scales = X.mean(axis=0), np.zeros((len(members), X.shape[1])), np.ones((len(members), X.shape[1]))
        if members:
            within = Scaling.fit(np.vstack([X[rows] - X[rows].mean(axis=0) for rows in members.values()])).factor
            varies = (within > 0) & (within * np.abs(mean) < 1e12)
            for site, rows in enumerate(members.values() if varies.any() else []):
                shift, variance = _shrunk_moments(((X[rows] - mean) * within)[:, varies])
                shifts[site, varies], scales[site, varies] = shift / within[varies], np.sqrt(variance)
        return cls(list(members), mean, shifts, scales)

    def transform(self, X: np.ndarray, subjects: pd.DataFrame) -> np.ndarray:
        X = X.copy()
        for site, shift, scale in zip(self.sites, self.shifts, self.scales, strict=True):
            here = (subjects["site"] == site).to_numpy()
            X[here] = (X[here] - self.mean - shift) / scale + self.mean
        return X


def _shrunk_moments(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A site's mean and variance of each standardised feature, drawn towards those of all its features."""
    n, mean, variance = len(z), z.mean(axis=0), np.maximum(z.var(axis=0, ddof=1), 1e-12)
    if len(mean) < 2 or not variance.var():
        return mean, variance
    prior_mean, prior_spread = mean.mean(), mean.var(ddof=1)
    shape = 2 + variance.mean() ** 2 / variance.var(ddof=1)  # of the inverse gamma prior on the variances
    scale, shrunk = variance.mean() * (shape - 1), variance
    for _ in range(30):
        shift = (n * prior_spread * mean + shrunk * prior_mean) / (n * prior_spread + shrunk)
        shrunk = (scale + ((n - 1) * variance + n * (mean - shift) ** 2) / 2) / (n / 2 + shape - 1)
    return shift, shrunk
