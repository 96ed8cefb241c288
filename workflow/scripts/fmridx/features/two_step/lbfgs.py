"""Preconditioned L-BFGS for an objective that is infinite outside its domain."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg.blas import get_blas_funcs

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]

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


def precision(tol: float) -> type[np.floating]:
    """float32 is twice as fast, but its rounding hides gradients much below 1e-4."""
    return np.float32 if tol >= 1e-4 else np.float64


def minimise(
    objective: Objective,
    start: np.ndarray,
    preconditioner_at: Callable[[np.ndarray], Preconditioner],
    tol: float,
    budget: int,
    *,
    memory: int,
    refresh: int,
) -> Solution:
    """Descend from a feasible (..., edge) start, in its precision, until the median row's steepness is within `tol`.

    It remembers `memory` steps, rebuilds the preconditioner every `refresh`, and makes at most `budget` evaluations.
    """
    x = start
    rounding = float(np.finfo(x.dtype).eps) * x.size**0.5  # of the objective, which a step need not beat
    value, gradient = objective(x)
    history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=memory)
    evaluations, steps = 1, 0
    while np.median(steepness := np.linalg.norm(gradient, axis=-1) / np.sqrt(max(x.shape[-1], 1))) > tol:
        if steps % refresh == 0:
            precondition = preconditioner_at(x)
        direction = _direction(gradient, history, precondition)
        slope = float(np.vdot(direction, gradient))
        step = 1.0
        while True:
            if evaluations >= budget or step < SMALLEST_STEP:
                return Solution(x, steepness, evaluations, False)
            moved = x + step * direction
            new_value, new_gradient = objective(moved)
            evaluations += 1
            if new_value <= value + SUFFICIENT_DECREASE * step * slope + rounding:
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
    axpy = get_blas_funcs("axpy", [direction])
    shares = []
    for s, y, curvature in reversed(history):
        shares.append(np.vdot(s, direction) / curvature)
        direction = axpy(y.ravel(), direction, a=-shares[-1])
    direction = precondition(direction.reshape(gradient.shape)).ravel()
    if history:
        _, y, curvature = history[-1]
        direction *= curvature / np.vdot(y, precondition(y))
    for s, y, curvature in history:
        direction = axpy(s.ravel(), direction, a=shares.pop() - np.vdot(y, direction) / curvature)
    return direction.reshape(gradient.shape)
