"""95% intervals that allow for cross-validation and for families."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Z = 1.959964

# Cross-validated scores are not independent trials, since each subject trains the others' models. Nadeau and
# Bengio's (2003) correction doubles their variance; nested selection on small null cohorts needs this much.
CROSS_VALIDATION = 2.5


def inflation(subjects: pd.DataFrame, cross_validated: bool) -> float:
    """The variance of a score, over that of independent trials. A family counts as one trial."""
    return (CROSS_VALIDATION if cross_validated else 1) * len(subjects) / subjects["family"].nunique()


def proportion(estimate: float, trials: float) -> tuple[float, float]:
    """Wilson's interval."""
    return _score_interval(estimate, lambda p: p * (1 - p) / trials)


def area(estimate: float, patients: int, controls: int, inflated: float) -> tuple[float, float]:
    """Newcombe's (2006) score interval for an AUC."""
    size = (patients + controls) / 2 - 1

    def variance(a: np.ndarray) -> np.ndarray:
        return inflated * a * (1 - a) * (1 + size * ((1 - a) / (2 - a) + a / (1 + a))) / (patients * controls)

    return _score_interval(estimate, variance)


def wald_margin(estimate: float, trials: int) -> float:
    """The LLE paper's ±, which is too narrow and serves only to mirror its Table I."""
    return Z * np.sqrt(estimate * (1 - estimate) / trials)


def _score_interval(estimate: float, variance: Callable[[np.ndarray], np.ndarray]) -> tuple[float, float]:
    """The true values from which the estimate lies within Z standard errors."""
    values = np.append(np.linspace(0, 1, 10001), estimate)
    plausible = values[(values - estimate) ** 2 <= Z**2 * variance(values)]
    return plausible.min(), plausible.max()
