"""Masked ICA with one influence matrix for all subjects."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step import curvature
from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import Preconditioner, Solution, minimise
from fmridx.features.two_step.likelihood import contraction, noise_entropy
from fmridx.features.two_step.penalties import instability, smooth_abs, smooth_abs_curvature, smooth_abs_slope
from fmridx.features.two_step.scans import Scan
from fmridx.threads import Map

PIECE = 8  # subjects in one thread's piece of work
SMALLEST_PILOT = 1e-2


def pieces(count: int) -> list[range]:
    return [range(first, min(first + PIECE, count)) for first in range(0, count, PIECE)]


def stable_start(edges: Edges, coefficients: np.ndarray) -> np.ndarray:
    """Step 1's (m, m) coefficients as (edge,) weights, shrunk until the barrier leaves them alone."""
    weights = edges.weights(coefficients) / 2  # a regression gives both directions the pair's whole effect
    while instability(edges.matrix(weights))[0] > 0:
        weights = weights * 0.9
    return weights


class PooledICA:
    """The subjects' negative mean log-likelihoods, averaged with `shares`, for (edge,) weights."""

    def __init__(
        self, scans: Sequence[Scan], shares: np.ndarray, edges: Edges, correlation: np.ndarray, threaded: Map
    ) -> None:
        self.scans, self.edges, self.correlation, self.threaded = scans, edges, correlation, threaded
        self.shares = shares / shares.sum()
        self.patterns: dict[bytes, float] = defaultdict(float)  # one determinant a set of regions
        for scan, share in zip(scans, self.shares, strict=True):
            self.patterns[scan.present.tobytes()] += share

    def objective(self, weights: np.ndarray, sparsity: np.ndarray) -> tuple[float, np.ndarray]:
        """Add the barrier and an L1 penalty with (edge,) strengths `sparsity`."""
        influences = self.edges.matrix(weights)
        value, gradient = instability(influences)
        if np.isinf(value):
            return value, weights
        demixing = np.eye(len(influences)) - influences

        def entropy(piece: range) -> tuple[float, np.ndarray]:
            values, gradients = zip(*(noise_entropy(demixing, self.scans[i]) for i in piece), strict=True)
            return self.shares[piece] @ values, np.tensordot(self.shares[piece], gradients, 1)

        for term, slope in self.threaded(entropy, pieces(len(self.scans))):
            value += term
            gradient += slope
        for pattern, share in self.patterns.items():
            term, slope = contraction(demixing, np.frombuffer(pattern, dtype=bool))
            value += share * term
            gradient += share * slope
        value += sparsity @ smooth_abs(weights)
        return value, self.edges.weights(gradient) + sparsity * smooth_abs_slope(weights)

    def preconditioner(self, weights: np.ndarray, sparsity: np.ndarray) -> Preconditioner:
        return curvature.for_one(self.edges, self.correlation, weights, sparsity * smooth_abs_curvature(weights))

    def fit(self, start: np.ndarray, sparsity: np.ndarray, tol: float, budget: int) -> Solution:
        return minimise(
            lambda weights: self.objective(weights, sparsity),
            start,
            lambda weights: self.preconditioner(weights, sparsity),
            tol,
            budget,
        )

    def adaptive_fit(
        self, start: np.ndarray, pilot_penalty: float, penalty: float, tol: float, budget: int
    ) -> Solution:
        """Eq. 4: a pilot fit with a plain L1 penalty, then one with `penalty / |pilot|` on each edge."""
        pilot = self.fit(start, np.full_like(start, pilot_penalty), tol, budget // 2)
        sparsity = penalty / np.maximum(np.abs(pilot.weights), SMALLEST_PILOT)
        return self.fit(pilot.weights, sparsity, tol, budget - pilot.evaluations).after(pilot)
