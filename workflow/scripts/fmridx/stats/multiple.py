"""Corrections for many tests."""

import numpy as np


def fdr(p: np.ndarray, dependent: bool = False) -> np.ndarray:
    """Benjamini-Hochberg adjusted p-values along the last axis; or Yekutieli's, which hold under any dependence."""
    from scipy.stats import false_discovery_control  # slow to import

    return false_discovery_control(p, axis=-1, method="by" if dependent else "bh").reshape(p.shape) if p.size else p


def holm(p: np.ndarray) -> np.ndarray:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def permutation_p(observed: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """For each observed statistic, the share of the shuffled ones, and itself, that are at least as large."""
    return (1 + len(shuffled) - np.searchsorted(np.sort(shuffled), observed)) / (1 + len(shuffled))
