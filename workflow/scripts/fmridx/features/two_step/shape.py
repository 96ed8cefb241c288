"""How far a signal is from Gaussian, by two moments that outliers sway little (after Hyvärinen 1998)."""

import numpy as np

_GAUSSIAN = np.array([0, np.sqrt(2 / np.pi)])
_SPREAD = np.sqrt([3 - 8 / np.pi, 1 - 3 / np.pi])  # of each function, once a Gaussian's mean and variance are fitted


def shape_moments(signals: np.ndarray) -> np.ndarray:
    """(..., 2): the lopsidedness E[z |z|] and flatness E[|z|] of centred (..., time) signals; 0 if Gaussian."""
    size, length = np.abs(signals), signals.shape[-1]
    variance = np.maximum(np.vecdot(signals, signals) / length, 1e-12)
    moments = np.stack([np.vecdot(signals, size) / variance, size.sum(axis=-1) / np.sqrt(variance)], axis=-1)
    return (moments / length - _GAUSSIAN) / _SPREAD


def negentropy(moments: np.ndarray) -> np.ndarray:
    """The gain in log-likelihood a time point over a Gaussian of the same variance."""
    return np.sum(moments**2, axis=-1) / 2
