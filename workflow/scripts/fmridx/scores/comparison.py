"""The paired comparison of two analyses on the same subjects."""

import numpy as np
from scipy.special import ndtr

from fmridx.scores.intervals import Spread, Z
from fmridx.scores.metrics import bounded
from fmridx.scores.scored import Scored


def compare(scored: Scored, baseline: Scored) -> dict[str, float]:
    """The gain in the AUC (by DeLong's method) and in balanced accuracy, or in r, each with its interval and p."""
    inflation = float(Spread(scored).inflation((scored.value + baseline.value) / 2))
    result: dict[str, float] = {}
    pairs = {scored.metric: (scored.scores, baseline.scores)}
    if not scored.numeric:
        pairs["balanced_accuracy"] = (1.0 * (scored.scores > 0), 1.0 * (baseline.scores > 0))
    for name, (own, other) in pairs.items():
        gain = scored.statistic(own, scored.labels).mean() - scored.statistic(other, scored.labels).mean()
        moves = scored.contributions(own).mean(axis=0) - scored.contributions(other).mean(axis=0)
        error = np.sqrt(scored.variance_of(moves[None]) * inflation)
        result |= bounded(f"{name}_gain", gain, (max(gain - Z * error, -1), min(gain + Z * error, 1)))
        result[f"{name}_gain_p"] = 2 * ndtr(-abs(gain) / max(error, 1e-12))
    return result
