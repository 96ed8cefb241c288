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
        both, present = values_and_sizes(scan.values), np.tile(scan.present, 2)
        power = np.abs(np.fft.fft(both)) ** 2 / scan.length
        products += both @ both.T
        variance += power @ power.T  # Bartlett's formula, for autocorrelated series
        samples += scan.length * np.outer(present, present)
    samples = np.maximum(samples, 1)
    correlation = beyond_common_swell(products / samples)
    error = (np.maximum(variance, 1) / samples**2).reshape(2, m, 2, m)
    return np.linalg.norm(correlation, axis=(0, 2)), np.sum(correlation**2 / error, axis=(0, 2))


def values_and_sizes(noises: np.ndarray) -> np.ndarray:
    """(2 m, time): standardised (m, time) noises, then their standardised sizes, less what the values explain."""
    length, sizes = noises.shape[1], np.abs(noises)
    sizes -= sizes.mean(axis=1, keepdims=True) + np.vecdot(sizes, noises)[:, None] / length * noises
    return np.vstack([noises, sizes / np.sqrt(np.maximum(np.vecdot(sizes, sizes) / length, 1e-12))[:, None]])


def beyond_common_swell(correlation: np.ndarray) -> np.ndarray:
    """The (2 m, 2 m) correlation of `values_and_sizes` as (2, m, 2, m), between different regions only."""
    m = len(correlation) // 2
    others, blocks = ~np.eye(m, dtype=bool), correlation.reshape(2, m, 2, m).copy()
    blocks[1, :, 1] -= np.median(blocks[1, :, 1][others])  # motion and arousal swell all regions at once
    return blocks * others[:, None]
