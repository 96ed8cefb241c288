"""Statistics that give no credit for telling sites apart. Arrays are (..., subject), and sites are whole numbers."""

import numpy as np
import pandas as pd


def site_numbers(subjects: pd.DataFrame) -> np.ndarray:
    return pd.factorize(subjects["site"])[0]


def site_means(values: np.ndarray, sites: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
    """For each subject, the mean of the `used` subjects at its site; 0 if there are none."""
    members = (sites[:, None] == np.arange(sites.max() + 1)).astype(float)
    counts = np.broadcast_to(used, np.broadcast_shapes(np.shape(used), sites.shape)) @ members
    return ((values * used) @ members / np.maximum(counts, 1))[..., sites]


def centred(values: np.ndarray, sites: np.ndarray) -> np.ndarray:
    return values - site_means(values, sites)


def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The correlation of values that are already centred; 0 if either is constant."""
    size = np.sqrt((first**2).sum(axis=-1) * (second**2).sum(axis=-1))
    return (first * second).sum(axis=-1) / np.where(size > 1e-12, size, np.inf)


def correlation(scores: np.ndarray, values: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """Pearson's r within site."""
    return cosine(centred(scores, sites), centred(values, sites))


def balancing_weights(labels: np.ndarray, sites: np.ndarray, used: np.ndarray | bool = True) -> np.ndarray:
    """Weights of mean 1 under which each site's two groups weigh alike, so that the site says nothing of the group.

    A subject weighs as much as the other group's share at its site. Where no site has both groups, sites are ignored.
    """
    within, overall = (np.abs(labels - site_means(labels, these, used)) * used for these in (sites, 0 * sites))
    weights = np.where(within.any(axis=-1, keepdims=True), within, overall)
    count = np.broadcast_to(used, weights.shape).sum(axis=-1, keepdims=True)
    return weights * count / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-12)
