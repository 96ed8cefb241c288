"""How much a score varies, and its 95% interval. Both allow for sites, families and cross-validation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fmridx.scores.scored import CHANCE, Scored

Z = 1.959964

# In cross-validation each pair of subjects counts twice, as each trains the other's model. That doubles the variance
# of a score near chance. A model that has found its signal hardly depends on any one subject, so the excess fades.
# These constants were set on simulated cohorts: see benchmarks/intervals.py.
AT_CHANCE, FAR_FROM_CHANCE, HALFWAY_Z = 2.0, 1.3, 6.0


class Spread:
    """The variance of a cohort's AUC or r, as a function of its true value."""

    def __init__(self, scored: Scored) -> None:
        self.scored, self.chance = scored, CHANCE[scored.metric]
        self.design = design_effect(scored, scored.contributions(scored.scores))

    def variance(self, value: Any, growth: Any = 1) -> np.ndarray:
        """With `growth` times as many subjects."""
        return self._independent(value, growth) * self.design * self.inflation(value, growth)

    def inflation(self, value: Any, growth: Any = 1) -> np.ndarray:
        """The factor by which cross-validation swells the variance."""
        z_squared = np.maximum(value - self.chance, 0) ** 2 / self._independent(self.chance, growth)
        factor = FAR_FROM_CHANCE + (AT_CHANCE - FAR_FROM_CHANCE) / (1 + z_squared / HALFWAY_Z**2)
        return factor if self.scored.cross_validated else np.ones_like(factor)

    def interval(self) -> tuple[float, float]:
        return _score_interval(self.scored.value, self.variance, lowest=2 * self.chance - 1)

    def _independent(self, value: Any, growth: Any) -> np.ndarray:
        """For an AUC, Newcombe's (2006) variance at each site, weighed by the site's share of the pairs."""
        sites, labels = self.scored.sites, self.scored.labels
        if self.scored.numeric:
            return (1 - value**2) ** 2 / np.maximum(growth * len(labels) - sites.max() - 1, 1)
        sizes = np.bincount(sites)
        pairs = np.bincount(sites, labels) * np.bincount(sites, 1 - labels)
        size = growth * (pairs @ sizes) / pairs.sum() / 2 - 1
        shared = (1 - value) / (2 - value) + value / (1 + value)
        return value * (1 - value) * (1 + size * shared) / (growth**2 * pairs.sum())


def design_effect(scored: Scored, contributions: np.ndarray) -> float:
    """The variance over that of unrelated subjects, from each one's (repeat, subject) contribution."""
    count, single = len(scored.labels), (contributions**2).sum(axis=1).mean()
    family_size = count / scored.subjects["family"].nunique()
    measured = scored.variance_of(contributions) / single if single > 1e-12 else family_size
    prior = 8 / (8 + count)  # few subjects measure it badly, so it leans to the safe side
    return float(prior * family_size + (1 - prior) * measured)


def proportion(estimate: float, trials: float) -> tuple[float, float]:
    """Wilson's interval."""
    return _score_interval(estimate, lambda p: p * (1 - p) / trials)


def wald_margin(estimate: float, trials: int) -> float:
    """The LLE paper's ±, which is too narrow and serves only to mirror its Table I."""
    return Z * np.sqrt(estimate * (1 - estimate) / trials)


def _score_interval(estimate: float, variance: Callable[[Any], np.ndarray], lowest: float = 0) -> tuple[float, float]:
    """The true values from which the estimate lies within Z standard errors."""
    values = np.append(np.linspace(lowest, 1, 10001), estimate)
    plausible = values[(values - estimate) ** 2 <= Z**2 * variance(values) + 1e-15]
    return float(plausible.min()), float(plausible.max())
