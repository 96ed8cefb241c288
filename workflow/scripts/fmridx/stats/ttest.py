"""The two-sample t-test, which both feature ranking and the group statistics use."""

import numpy as np
from scipy.linalg import orth
from scipy.special import stdtr

from fmridx.stats.scaling import impute, standardise


def t_statistic(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Pooled-variance t of label 1 against label 0, for each column of X (subject, feature).

    `labels` is (subject,), or (labelling, subject) for many at once. A missing value leaves that subject out
    of that column. A constant column has t = 0.
    """
    patient = np.asarray(labels, dtype=float)
    missing = np.isnan(X)
    if missing.any():
        n, n1 = (~missing).sum(axis=0), patient @ ~missing
        X = np.where(missing, 0, X)
    else:
        n, n1 = len(X), patient.sum(axis=-1, keepdims=True)
    mean = X.sum(axis=0, dtype=float) / np.maximum(n, 1)
    centred = X - mean
    centred[missing] = 0
    total = np.einsum("ij,ij->j", centred, centred)
    with np.errstate(divide="ignore", invalid="ignore"):
        r = patient @ centred / np.sqrt(total * n1 * (n - n1) / n)
        t = r * np.sqrt((n - 2) / np.maximum(1 - r * r, 1e-15))
    return np.where(np.isfinite(t) & (total > 1e-24 * n * mean**2), t, 0)


def two_sided_p(t: np.ndarray, freedom: np.ndarray | int) -> np.ndarray:
    return 2 * stdtr(np.maximum(freedom, 1), -np.abs(t))


def partial_t(X: np.ndarray, labels: np.ndarray, nuisance: np.ndarray) -> tuple[np.ndarray, int]:
    """The t of the label in X ~ label + nuisance, and its degrees of freedom; shapes as in `t_statistic`.

    Missing values count as their column's mean. A label that the nuisance columns determine has t = 0.
    """
    basis = orth(np.column_stack([np.ones(len(X)), standardise(impute(nuisance))]), rcond=1e-10)
    X, labels = standardise(impute(X)), np.asarray(labels, dtype=float)
    residuals, regressor = X - basis @ (basis.T @ X), labels - labels @ basis @ basis.T
    spread, size = np.linalg.norm(residuals, axis=0), np.linalg.norm(regressor, axis=-1, keepdims=True)
    r = regressor @ residuals / np.where(size > 1e-8, size, np.inf) / np.where(spread > 1e-8, spread, np.inf)
    freedom = max(len(X) - basis.shape[1] - 1, 0)
    return r * np.sqrt(freedom / np.maximum(1 - r * r, 1e-15)), freedom
