"""Preconditioned L-BFGS for an objective that is infinite outside its domain."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import daxpy

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]

MEMORY = 8
REFRESH = 10  # steps between rebuilds of the preconditioner
SUFFICIENT_DECREASE = 1e-4
SMALLEST_STEP = 1e-8


@dataclass(frozen=True)
class Solution:
    weights: np.ndarray
    steepness: np.ndarray  # the root-mean-square gradient of each row
    evaluations: int
    converged: bool

    def after(self, earlier: "Solution") -> "Solution":
        """This solution, charged with the evaluations of the one that it started from."""
        return replace(self, evaluations=earlier.evaluations + self.evaluations)


def minimise(
    objective: Objective,
    start: np.ndarray,
    preconditioner_at: Callable[[np.ndarray], Preconditioner],
    tol: float,
    budget: int,
) -> Solution:
    """Descend from a feasible (..., edge) start until the median row's steepness is within `tol`."""
    x = start
    value, gradient = objective(x)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=MEMORY)
    evaluations, steps = 1, 0
    while np.median(steepness := np.linalg.norm(gradient, axis=-1) / np.sqrt(max(x.shape[-1], 1))) > tol:
        if steps % REFRESH == 0:
            precondition = preconditioner_at(x)
        direction = _direction(gradient, history, precondition)
        slope = np.vdot(direction, gradient)
        step = 1.0
        while True:
            if evaluations >= budget or step < SMALLEST_STEP:
                return Solution(x, steepness, evaluations, False)
            moved = x + step * direction
            new_value, new_gradient = objective(moved)
            evaluations += 1
            if new_value <= value + SUFFICIENT_DECREASE * step * slope:
                break
            step /= 3
        s, y = moved - x, new_gradient - gradient
        if (curvature := float(np.vdot(s, y))) > 0:
            history.append((s, y, curvature))
        x, value, gradient = moved, new_value, new_gradient
        steps += 1
    return Solution(x, steepness, evaluations, True)


def _direction(
    gradient: np.ndarray, history: deque[tuple[np.ndarray, np.ndarray, float]], precondition: Preconditioner
) -> np.ndarray:
    """The two-loop recursion, over steps s, gradient changes y and their products."""
    direction = -gradient.ravel()
    shares = []
    for s, y, curvature in reversed(history):
        shares.append(np.vdot(s, direction) / curvature)
        direction = daxpy(y.ravel(), direction, a=-shares[-1])
    direction = precondition(direction.reshape(gradient.shape)).ravel()
    if history:
        _, y, curvature = history[-1]
        direction *= curvature / np.vdot(y, precondition(y))
    for s, y, curvature in history:
        direction = daxpy(s.ravel(), direction, a=shares.pop() - np.vdot(y, direction) / curvature)
    return direction.reshape(gradient.shape)
