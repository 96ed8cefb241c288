"""Ridge logistic regression on a kernel, for many weightings at once."""

import numpy as np
from scipy.special import expit


def fit_dual(kernel: np.ndarray, labels: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Minimise sum_i cost_i logloss(y_i, f_i) + a'Ka / 2, f = Ka, for each column of `costs`, by Newton's method."""
    dual, fitted = np.zeros(costs.shape), np.zeros(costs.shape)
    for _ in range(50):
        p = expit(fitted)
        residual = costs * (labels[:, None] - p) - dual
        root = np.sqrt(costs * p * (1 - p))
        step = residual - root * _conjugate_gradients(kernel, root, root * (kernel @ residual))
        change = kernel @ step
        length = 2 / np.maximum(np.abs(change).max(axis=0), 2)  # stay where the quadratic model holds
        dual += length * step
        fitted += length * change
        if np.abs(change).max() < 1e-2:
            break
    return dual


def _conjugate_gradients(kernel: np.ndarray, root: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Solve (I + diag(root) K diag(root)) x = target, column by column."""
    x, residual, direction = np.zeros(target.shape), target.copy(), target.copy()
    size = np.einsum("ij,ij->j", residual, residual)
    enough = 1e-7 * np.minimum(size, 1e2) + 1e-20
    for _ in range(len(kernel)):
        if (size <= enough).all():
            break
        image = direction + root * (kernel @ (root * direction))
        rate = size / (np.einsum("ij,ij->j", direction, image) + 1e-300)
        x += rate * direction
        residual -= rate * image
        size, previous = np.einsum("ij,ij->j", residual, residual), size
        direction = residual + size / (previous + 1e-300) * direction
    return x
