"""Ridge logistic regression on a kernel, for many labellings and weightings at once."""

from functools import partial

import numpy as np

SETTLED = 0.01  # a fit ends once a step moves no subject's log odds by this much
LONGEST_STEP = 3.0  # in log odds, within which a quadratic is a fair guide

_dot = partial(np.einsum, "ij,ij->i")


class DualLogistic:
    """Minimises sum_i cost_i logloss(y_i, f_i) + a'Ka / 2, with f = Ka.

    It takes conjugate gradient steps along the kernel's eigenvectors, where the Hessian is nearly diagonal for every
    labelling. So one decomposition serves them all, and about ten steps are enough.
    """

    def __init__(self, kernel: np.ndarray) -> None:
        values, vectors = np.linalg.eigh(kernel)
        kept = values > 1e-9 * values[-1]
        self.values = values[kept].astype(np.float32)
        self.features = (vectors[:, kept] * np.sqrt(values[kept])).astype(np.float32)  # (subject, component)

    def fit(self, labels: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the components, and f. `costs` is (..., subject), and `labels` broadcasts to it."""
        shape, Z = costs.shape, self.features
        half = (costs / 2).astype(np.float32).reshape(-1, len(Z))
        pull = (costs * (labels - 0.5)).astype(np.float32).reshape(half.shape)
        found, rows = np.zeros((len(half), Z.shape[1]), np.float32), np.arange(len(half))
        w, direction, last_scaled = np.zeros((3, *found.shape), np.float32)
        f, last_size = np.zeros_like(half), np.ones(len(half), np.float32)
        for _ in range(500):
            slope = np.tanh(f / 2)  # 2p - 1
            fitted = half * slope
            descent, curvature = (pull - fitted) @ Z - w, (half - fitted * slope) / 2
            scaled = descent / (1 + curvature.mean(axis=1, keepdims=True) * self.values)
            size = _dot(descent, scaled)
            carry = np.maximum(size - _dot(descent, last_scaled), 0) / last_size  # Polak and Ribière's
            direction = scaled + carry[:, None] * direction
            change = direction @ Z.T
            length = _dot(descent, direction) / (_dot(direction, direction) + _dot(curvature * change, change) + 1e-20)
            reach = np.abs(change).max(axis=1) * np.abs(length)
            length *= LONGEST_STEP / np.maximum(reach, LONGEST_STEP)
            w += length[:, None] * direction
            f += length[:, None] * change
            last_scaled, last_size, moving = scaled, size + 1e-20, reach >= SETTLED
            if moving.mean() < 0.7:  # set aside the fits that have ended
                found[rows] = w
                state = (rows, w, f, direction, last_scaled, last_size, half, pull)
                rows, w, f, direction, last_scaled, last_size, half, pull = (array[moving] for array in state)
                if not len(rows):
                    break
        found[rows] = w
        return found.reshape(*shape[:-1], -1), (found @ Z.T).reshape(shape)

    def duals(self, weights: np.ndarray) -> np.ndarray:
        """The (..., subject) a of (..., component) weights."""
        return (weights / self.values).astype(float) @ self.features.T
