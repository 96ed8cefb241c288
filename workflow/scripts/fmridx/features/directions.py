"""How well an influence's direction repeats in independent subjects."""

import numpy as np

from fmridx.features.two_step.estimator import TwoStep
from fmridx.threads import progress


def direction_agreement(model: TwoStep, series: list[np.ndarray], splits: int, seed: int) -> np.ndarray:
    """(region, region): the share of random half splits in which both halves find the same direction stronger."""
    rng, agreeing = np.random.default_rng(seed), []
    for _ in progress(range(splits), "half splits"):
        halves = np.array_split(rng.permutation(len(series)), 2)
        first, second = (np.abs(model.group_influences([series[row] for row in half])) for half in halves)
        agreeing.append((first - first.T) * (second - second.T) > 0)
    return np.mean(agreeing, axis=0)
