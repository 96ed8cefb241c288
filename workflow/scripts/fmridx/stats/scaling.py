"""Imputation and scaling. Each learns from the training rows and maps every row."""

import numpy as np

EVERYONE = slice(None)


def impute(X: np.ndarray, train: np.ndarray | slice = EVERYONE) -> np.ndarray:
    """A missing value becomes the training mean of its column, or 0 if there is none."""
    missing = np.isnan(X)
    if not missing.any():
        return X
    seen = (~missing[train]).sum(axis=0)
    mean = np.nansum(X[train], axis=0) / np.maximum(seen, 1)
    return np.where(missing | (seen == 0), mean, X)


def standardise(X: np.ndarray, train: np.ndarray | slice = EVERYONE) -> np.ndarray:
    """A column that is constant in training becomes 0."""
    mean, scale = X[train].mean(axis=0), X[train].std(axis=0)
    return (X - mean) / np.where(scale > 1e-12 * np.abs(mean), scale, np.inf)
