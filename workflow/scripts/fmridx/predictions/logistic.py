"""Ridge logistic regression on one or more feature sets, tuned on inner folds.

Features far outnumber subjects, so it works on each set's linear kernel, and solves all inner folds and
penalties together.
"""

import numpy as np
from scipy.special import expit

from fmridx.stats.ranks import auc

PENALTIES = np.array([1.0, 10.0, 100.0])  # C, for features scaled to a mean squared length of 1
INNER_FOLDS = 5


def kernels(feature_sets: list[np.ndarray], train: np.ndarray) -> list[np.ndarray]:
    """The (subject, training subject) kernels to choose among: each set alone, and all weighed alike."""
    result = []
    for X in feature_sets:
        X = X - X[train].mean(axis=0)
        kernel = X @ X[train].T
        result.append(kernel / (np.trace(kernel[train]) / train.sum() or 1))
    return result if len(result) == 1 else [np.mean(result, axis=0), *result]


def tuned_scores(candidates: list[np.ndarray], train: np.ndarray, labels: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Every subject's score under the kernel and penalty with the best inner AUC.

    `labels` are the training subjects'; `order` is a shuffle of those, from which inner folds are dealt. Scores
    are centred and scaled by the inner held-out scores, so they carry no class prior and compare across folds.
    """
    folds = min(INNER_FOLDS, np.bincount(labels).min())
    fold_of = np.empty(len(labels), int)
    fold_of[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % folds
    used = fold_of[:, None] != np.arange(folds + 1)  # the last column uses everyone
    class_sizes = np.array([used[labels == label].sum(axis=0) for label in (0, 1)])
    weights = used * used.sum(axis=0) / (2 * class_sizes[labels])
    costs = (weights[:, :, None] * PENALTIES).reshape(len(labels), -1)

    best, scores = -1.0, np.zeros(len(train))
    for kernel in candidates:
        if not kernel.any():
            continue
        dual = fit_dual(kernel[train] + 1, labels, costs)
        fitted = ((kernel + 1) @ dual).reshape(len(train), folds + 1, len(PENALTIES))
        inner = fitted[np.flatnonzero(train), fold_of]
        for held_out, final in zip(inner.T, fitted[:, -1].T, strict=True):
            if (merit := auc(held_out, labels)) > best:
                midpoint = (held_out[labels == 0].mean() + held_out[labels == 1].mean()) / 2
                best, scores = merit, (final - midpoint) / (held_out.std() or 1)
    return scores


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
