"""The paired comparison of two analyses on the same subjects."""

import numpy as np
from scipy.special import ndtr

from fmridx.scores.intervals import Spread, Z
from fmridx.scores.metrics import bounded
from fmridx.scores.scored import Scored


def compare(scored: Scored, baseline: Scored, selects: bool = False) -> dict[str, float]:
    """The gain in the AUC (by DeLong's method) and in balanced accuracy, or in r, each with its interval and p.

    Averaging over repeats steadies a linear model. One that `selects` varies as much with its subjects as with its
    seed, so it gets no credit for repeats.
    """
    inflation = float(Spread(scored).inflation((scored.value + baseline.value) / 2))
    result: dict[str, float] = {}
    pairs = {scored.metric: (scored.scores, baseline.scores)}
    if not scored.numeric:
        pairs["balanced_accuracy"] = (1.0 * (scored.scores > 0), 1.0 * (baseline.scores > 0))
    for name, (own, other) in pairs.items():
        gain = scored.statistic(own, scored.labels).mean() - scored.statistic(other, scored.labels).mean()
        moves = scored.contributions(own) - scored.contributions(other).mean(axis=0)
        error = np.sqrt(scored.variance_of(moves if selects else moves.mean(axis=0, keepdims=True)) * inflation)
        result |= bounded(f"{name}_gain", gain, (max(gain - Z * error, -1), min(gain + Z * error, 1)))
        result[f"{name}_gain_p"] = 2 * ndtr(-abs(gain) / max(error, 1e-12))
    return result
