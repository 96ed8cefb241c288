"""Corrections for many tests."""

import numpy as np


def fdr(p: np.ndarray) -> np.ndarray:
    """Benjamini-Hochberg adjusted p-values, along the last axis."""
    from scipy.stats import false_discovery_control  # slow to import

    return false_discovery_control(p, axis=-1).reshape(p.shape) if p.size else p


def holm(p: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
