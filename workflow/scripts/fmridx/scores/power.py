"""Whether a sample is large enough: the effect that it can detect, and the sample that a stated effect needs."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from fmridx.scores.intervals import Spread
from fmridx.scores.scored import Scored
from fmridx.stats import LEVEL

POWER = 0.8


def power(scored: Scored, effect: float) -> dict[str, float]:
    """An effect is the AUC or r that the trained model truly has on new subjects."""
    spread = Spread(scored)

    def detected(value: Any, growth: Any) -> np.ndarray:
        threshold = spread.chance + ndtri(1 - LEVEL) * np.sqrt(spread.variance(spread.chance, growth))
        return value - ndtri(POWER) * np.sqrt(spread.variance(value, growth)) >= threshold

    values, sizes = np.linspace(spread.chance, 1, 1001), np.unique(np.geomspace(10, 1e6, 2000).round())
    enough = sizes[detected(effect, sizes / len(scored.labels))]
    return {
        "detectable": float(values[detected(values, 1)].min(initial=1)),
        "stated_effect": effect,
        "subjects_needed": float(enough[0]) if enough.size else np.nan,
    }
