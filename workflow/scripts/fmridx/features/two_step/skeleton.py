"""Step 1: which pairs of regions may influence each other."""

from itertools import combinations

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import lasso_path

from fmridx.threads import Map

RIDGE = 1e-4  # a few short or band-passed scans give a singular correlation
FAS_LEVEL = 0.01
FAS_DEPTH = 3
FAS_NEIGHBOURS = 12


def _regularised(correlation: np.ndarray) -> np.ndarray:
    return correlation + RIDGE * np.eye(len(correlation))


def least_squares(correlation: np.ndarray) -> np.ndarray:
    """Regress each region on the others; row j of the (m, m) result holds region j's coefficients."""
    precision = np.linalg.inv(_regularised(correlation))
    return np.eye(len(precision)) - precision / np.diag(precision)[:, None]


def adaptive_lasso(correlation: np.ndarray, penalty: float, threaded: Map = map) -> np.ndarray:
    """Eq. 1: the (m, m) coefficients of those regressions, made sparse.

    Minimises half the mean squared error plus `penalty * sum |coefficient / least-squares coefficient|`.
    """
    m, gram = len(correlation), _regularised(correlation)
    root = np.asfortranarray(np.linalg.cholesky(gram).T)  # m samples with that Gram matrix

    def regress(j: int, scale: np.ndarray) -> np.ndarray:
        sums = {"precompute": gram * scale * scale[:, None], "Xy": gram[j] * scale, "check_input": False}
        _, path, _ = lasso_path(root * scale, root[:, j], alphas=[penalty / m], tol=1e-8, max_iter=100_000, **sums)
        return path[:, 0] * scale

    return np.array(list(threaded(regress, range(m), np.abs(least_squares(correlation)))))


def strong_pairs(coefficients: np.ndarray, threshold: float) -> np.ndarray:
    """The symmetric (m, m) mask of pairs with a coefficient above the threshold in either direction."""
    strong = np.abs(coefficients) > threshold
    return strong | strong.T


def fast_adjacency_search(correlation: np.ndarray, samples: int) -> np.ndarray:
    """The first stage of PC-stable with Fisher's z test, as a symmetric (m, m) mask.

    Conditioning sets hold up to FAS_DEPTH of a region's FAS_NEIGHBOURS most correlated neighbours.
    Untried sets can only leave extra pairs, and step 2 needs no more than a superset.
    """
    gram = _regularised(correlation)
    adjacent = ~np.eye(len(gram), dtype=bool)
    for depth in range(FAS_DEPTH + 1):
        critical = np.tanh(ndtri(1 - FAS_LEVEL / 2) / np.sqrt(samples - depth - 3))
        separated = np.zeros_like(adjacent)
        for j, row in enumerate(adjacent):
            neighbours = np.flatnonzero(row)
            closest = neighbours[np.argsort(-np.abs(gram[j, neighbours]))[:FAS_NEIGHBOURS]]
            if len(neighbours) > depth:
                given = np.array(list(combinations(closest, depth)), dtype=int)
                separated[j] = (np.abs(_partial_correlations(gram, j, given)) < critical).any(axis=0)
        adjacent &= ~(separated | separated.T)
    return adjacent


def _partial_correlations(gram: np.ndarray, j: int, given: np.ndarray) -> np.ndarray:
    """Region j's correlation with each region given each of the (set, depth) sets; 1 for a set's members."""
    explained = np.linalg.solve(np.linalg.cholesky(gram[given[:, :, None], given[:, None, :]]), gram[given])
    covariance = gram[j] - np.einsum("sd,sdk->sk", explained[:, :, j], explained)
    variance = np.diag(gram) - np.sum(explained**2, axis=1)
    np.put_along_axis(variance, given, 1, axis=1)
    partial = covariance / np.sqrt(variance * variance[:, [j]])
    np.put_along_axis(partial, given, 1, axis=1)
    return partial
