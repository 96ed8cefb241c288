"""The part of a test's skew that shuffles cannot show.

Skewed values give t one long tail. Shuffles mix the groups, so they have that tail as it would be if the groups were
alike in spread and shape. If the smaller group varies more, the true tail is longer.
"""

import numpy as np

from fmridx.stats.welch import Design

_TINY = 1e-12


def group_moments(design: Design, residuals: np.ndarray) -> np.ndarray:
    """(2, group, column): the second and third moments of `Design.residuals`, once the effect is taken out."""
    weights, groups = _weights(design), _groups(design)
    left = (residuals - np.outer(weights, weights @ residuals)) * (residuals != 0)  # 0 marks a missing value
    squares = left * left
    return np.array([groups @ squares, groups @ (squares * left)]) / np.maximum(groups @ (residuals != 0), 1)


def discounted(z: np.ndarray, design: Design, moments: np.ndarray) -> np.ndarray:
    """Each column's |z|, less what the groups' unlike spreads or shapes may have added (Johnson 1978).

    One column says little of either. So the excess is the larger of two estimates: from the column's own moments,
    and from the spreads of all columns with the skewness of both groups.
    """
    weights, groups, (second, third) = _weights(design), _groups(design), moments
    squares, cubes = groups @ weights**2, groups @ weights**3

    def skew_of_effect(second: np.ndarray, third: np.ndarray) -> np.ndarray:
        return cubes @ third / np.maximum(squares @ second, _TINY) ** 1.5

    skewness = groups.mean(axis=1) @ (third / np.maximum(second, _TINY) ** 1.5)
    usual = second.sum(axis=1, keepdims=True) / max(len(z), 1)
    skews = np.array([skew_of_effect(second, third), skew_of_effect(usual, skewness * usual**1.5)])
    excess = np.max(-np.sign(z) * (skews - skewness * cubes.sum()), axis=0, initial=0)  # t leans against the values
    return np.abs(z) / (1 + excess * np.abs(z) / 3)


def _weights(design: Design) -> np.ndarray:
    weights = design.unexplained(design.labels)
    return weights / max(float(np.linalg.norm(weights)), _TINY)


def _groups(design: Design) -> np.ndarray:
    return np.array([design.labels, 1 - design.labels])
