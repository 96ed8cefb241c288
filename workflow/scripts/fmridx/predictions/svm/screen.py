"""Bounds on the cross-validated accuracy of an RBF SVM (C = 1), for many candidate features at once.

The dual is solved by sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin
2005), in terms of beta = y * alpha and the residual g = y - K beta. A held-out row has beta fixed at 0, so
its decision value comes with the residual at no cost.
"""

import numpy as np
from numpy import float32, int32

from fmridx.jit import kernel

_BARRED = float32(1e4)  # added to or taken from the residual of a row that cannot move that way


@kernel
def _exp(x: float32) -> float32:
    """exp(x) for x <= 0, to single precision, in a form that vectorises."""
    x = max(x * float32(1.44269504), float32(-40))
    whole = np.floor(x + float32(0.5))
    r = (x - whole) * float32(0.69314718)
    series = float32(1 / 6) + r * (float32(1 / 24) + r * (float32(1 / 120) + r * float32(1 / 720)))
    series = float32(1) + r * (float32(1) + r * (float32(0.5) + r * series))
    return series * int32((int32(whole) + 127) << 23).view(float32)


@kernel
def _solve(gram: np.ndarray, y: np.ndarray, held: np.ndarray, beta: np.ndarray, work: np.ndarray, tol: float) -> float:
    """Improve `beta` in place until no pair violates optimality by `tol`. Returns the intercept.

    `work[0]` ends as the residual. An arg max is the max of integers that carry the row in their low bits.
    """
    n = len(y)
    g, no_rise, no_fall = work[0], work[1], work[2]
    bits = int32(np.ceil(np.log2(n + 1)))
    row_bits, scale = int32((1 << bits) - 1), float32(2.0 ** (25 - bits))
    for t in range(n):
        g[t] = y[t]
        no_rise[t] = _BARRED if held[t] or beta[t] >= max(y[t], 0) else 0
        no_fall[t] = _BARRED if held[t] or beta[t] <= min(y[t], 0) else 0
    for s in range(n):
        weight = beta[s]
        if weight != 0:
            for t in range(n):
                g[t] -= weight * gram[s, t]

    i = j = int32(0)
    step = float32(0)
    for _ in range(1000 * n):
        best = int32(-(2**31))
        for t in range(n):
            residual = g[t] - step * (gram[i, t] - gram[j, t])
            g[t] = residual
            rank = int32(min(max(residual - no_rise[t], float32(-60)), float32(60)) * scale)
            best = max(best, int32(int32(rank << bits) | int32(t)))
        i = int32(best & row_bits)
        top, best, widest = g[i] - no_rise[i], int32(0), int32(0)
        for t in range(n):
            gap = max(top - g[t] - no_fall[t], float32(0))
            gain = gap * gap / (float32(2.000002) - float32(2) * gram[i, t])
            best = max(best, int32(int32(float32(gain).view(int32) & int32(~row_bits)) | int32(t)))
            widest = max(widest, float32(gap).view(int32))
        if int32(widest).view(float32) < tol:
            break
        j = int32(best & row_bits)
        ceiling, floor = max(y[i], float32(0)), min(y[j], float32(0))
        step = (g[i] - g[j]) / (float32(2.000002) - float32(2) * gram[i, j])
        step = min(step, ceiling - beta[i], beta[j] - floor)
        beta[i] += step
        beta[j] -= step
        no_fall[i] = no_rise[j] = 0
        if beta[i] > ceiling - 1e-6:
            beta[i], no_rise[i] = ceiling, _BARRED
        if beta[j] < floor + 1e-6:
            beta[j], no_fall[j] = floor, _BARRED

    free, total, highest, lowest = 0, 0.0, -_BARRED, _BARRED
    for t in range(n):
        highest, lowest = max(highest, g[t] - no_rise[t]), min(lowest, g[t] + no_fall[t])
        if no_rise[t] == 0 and no_fall[t] == 0:
            free, total = free + 1, total + g[t]
    return total / free if free else float(highest + lowest) / 2


@kernel
def accuracy_bounds(
    base: np.ndarray, candidates: np.ndarray, gamma: float, y: np.ndarray, held: np.ndarray, tol: float, margin: float
) -> np.ndarray:
    """(candidate, fold, 2): the least and most accuracy, counting decisions within `margin` of 0 as open.

    base: (n, n) kernel of the features chosen so far; candidates: (candidate, n); y: +-1; held: (fold, n).
    A candidate's remaining folds keep the bounds (0, 1) once it cannot win.
    """
    folds, n = held.shape
    gram, work, beta = np.empty((n, n), float32), np.empty((3, n), float32), np.empty(n, float32)
    starts = np.zeros((folds, n), float32)
    for fold in range(folds):
        _solve(base, y, held[fold], starts[fold], work, tol)

    bounds = np.zeros((len(candidates), folds, 2))
    rate, leader = float32(-gamma), 0.0
    for c in range(len(candidates)):
        x = candidates[c]
        for s in range(n):
            centre = x[s]
            for t in range(n):
                gram[s, t] = base[s, t] * _exp(rate * (x[t] - centre) * (x[t] - centre))
        least, most = 0.0, float(folds)
        for fold in range(folds):
            if most < leader - 1e-9:
                bounds[c, fold, 1] = 1
                continue
            for t in range(n):
                beta[t] = starts[fold, t]
            intercept = _solve(gram, y, held[fold], beta, work, tol)
            size = sure = possible = 0
            for t in range(n):
                agreement = y[t] * (y[t] - work[0, t] + intercept)
                size += held[fold, t]
                sure += held[fold, t] & (agreement > margin)
                possible += held[fold, t] & (agreement > -margin)
            bounds[c, fold, 0], bounds[c, fold, 1] = sure / size, possible / size
            least, most = least + sure / size, most - 1 + possible / size
        leader = max(leader, least)
    return bounds
