"""Preconditioned L-BFGS for an objective that is infinite outside its domain."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fmridx.threads import Map, by_rows

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]
Preconditioner = Callable[[np.ndarray], np.ndarray]

SUFFICIENT_DECREASE = 1e-4
SMALLEST_STEP = 1e-8
PIECE = 2**17  # numbers in one thread's piece of work


class Move(NamedTuple):
    s: np.ndarray  # the change in the weights
    y: np.ndarray  # the change in the gradient
    curvature: float  # s·y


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
    threaded: Map = map,
) -> Solution:
    """Descend from a feasible (..., edge) start, in its precision, until the median row's steepness is within `tol`.

    It remembers `memory` steps, rebuilds the preconditioner every `refresh`, and makes at most `budget` evaluations.
    """
    x = start
    rounding = float(np.finfo(x.dtype).eps) * x.size**0.5  # of the objective, which a step need not beat
    value, gradient = objective(x)
    history: deque[Move] = deque(maxlen=memory)
    evaluations, steps = 1, 0
    while np.median(steepness := np.sqrt(np.vecdot(gradient, gradient) / max(x.shape[-1], 1))) > tol:
        if steps % refresh == 0:
            precondition = preconditioner_at(x)
        direction = _direction(gradient, history, precondition, threaded)
        slope = _dot(direction, gradient, threaded)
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
        if (curvature := _dot(s, y, threaded)) > 0:
            history.append(Move(s, y, curvature))
        x, value, gradient = moved, new_value, new_gradient
        steps += 1
    return Solution(x, steepness, evaluations, True)


def _direction(gradient: np.ndarray, history: deque[Move], precondition: Preconditioner, threaded: Map) -> np.ndarray:
    """The two-loop recursion."""
    direction = -gradient
    shares = []
    for s, y, curvature in reversed(history):
        shares.append(_dot(s, direction, threaded) / curvature)
        _add(direction, -shares[-1], y, threaded)
    direction = precondition(direction)
    if history:
        _, y, curvature = history[-1]
        direction *= curvature / _dot(y, precondition(y), threaded)
    for s, y, curvature in history:
        _add(direction, shares.pop() - _dot(y, direction, threaded) / curvature, s, threaded)
    return direction


def _dot(a: np.ndarray, b: np.ndarray, threaded: Map) -> float:
    return sum(by_rows(threaded, lambda rows: float(np.vdot(a[rows], b[rows])), len(a), _piece(a)))


def _add(target: np.ndarray, factor: float, source: np.ndarray, threaded: Map) -> None:
    def add(rows: slice) -> None:
        target[rows] += factor * source[rows]

    by_rows(threaded, add, len(target), _piece(target))


def _piece(array: np.ndarray) -> int:
    """The rows that hold about PIECE numbers."""
    return 1 + PIECE * len(array) // array.size
