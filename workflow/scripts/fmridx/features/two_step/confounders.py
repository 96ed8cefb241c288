"""The check for unmeasured confounders: groups of regions whose estimated noises stay dependent."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri

from fmridx.features.causal import noise
from fmridx.features.two_step.scans import as_scan

DEPENDENCE_LEVEL = 0.01  # over all pairs, by Bonferroni
WEAKEST = 0.1


def dependent_groups(series: Sequence[np.ndarray], influences: np.ndarray) -> list[tuple[list[int], float]]:
    """Connected groups of dependent regions, strongest first, each with its strongest pair's dependence.

    `series` holds (time, m) arrays and `influences` is (n, m, m).
    """
    strength, chi_square = noise_dependence(series, influences)
    m = len(strength)
    linked = (strength > WEAKEST) & (chi_square > chdtri(4, DEPENDENCE_LEVEL / (m * (m - 1) / 2)))
    count, labels = connected_components(linked)
    members = (np.flatnonzero(labels == label) for label in range(count))
    groups = [(group.tolist(), float((strength * linked)[group].max())) for group in members if len(group) > 1]
    return sorted(groups, key=lambda group: -group[1])


def noise_dependence(series: Sequence[np.ndarray], influences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the norm of the four correlations between its noises' values and sizes, and their χ².

    The fit can absorb a confounder's correlation as edges, but the two noises then still swell together.
    Both results are (m, m).
    """
    m = influences.shape[-1]
    products, variance, samples = np.zeros((3, 2 * m, 2 * m))
    for one, matrix in zip(series, influences, strict=True):
        scan = as_scan(noise(one, matrix))
        size = np.abs(scan.values)
        size -= np.mean(size * scan.values, axis=1, keepdims=True) * scan.values
        both = as_scan(np.vstack([scan.values, size]).T)
        power = np.abs(np.fft.fft(both.values)) ** 2 / scan.length
        products += both.values @ both.values.T
        variance += power @ power.T  # Bartlett's formula, for autocorrelated series
        samples += scan.length * np.outer(both.present, both.present)
    samples = np.maximum(samples, 1)
    correlation = (products / samples).reshape(2, m, 2, m)
    error = (np.maximum(variance, 1) / samples**2).reshape(2, m, 2, m)
    sizes = correlation[1, :, 1]
    others = ~np.eye(m, dtype=bool)
    sizes -= np.median(sizes[others])  # motion and arousal swell all regions at once
    return others * np.sqrt(np.sum(correlation**2, axis=(0, 2))), np.sum(correlation**2 / error, axis=(0, 2))
