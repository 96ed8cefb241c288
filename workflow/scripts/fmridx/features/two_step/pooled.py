"""Masked ICA with one influence matrix for all subjects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from fmridx.features.two_step import curvature
from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import Preconditioner, Solution, minimise, precision
from fmridx.features.two_step.likelihood import contraction, noise_entropy
from fmridx.features.two_step.penalties import instability, smooth_abs_curvature, sparsity_penalty
from fmridx.features.two_step.scans import Scan
from fmridx.threads import Map, by_rows

PIECE = 8  # subjects in one thread's piece of work
SMALLEST_PILOT = 1e-2


def stable_start(edges: Edges, coefficients: np.ndarray, tol: float) -> np.ndarray:
    """Step 1's (m, m) coefficients as (edge,) weights, shrunk until the barrier leaves them alone."""
    # A regression gives both directions the pair's whole effect.
    weights = edges.weights(coefficients).astype(precision(tol)) / 2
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
        for scan, share in zip(scans, self.shares.tolist(), strict=True):
            self.patterns[scan.present.tobytes()] += share

    def objective(self, weights: np.ndarray, sparsity: np.ndarray) -> tuple[float, np.ndarray]:
        """Add the barrier and an L1 penalty with (edge,) strengths `sparsity`."""
        influences = self.edges.matrix(weights)
        value, gradient = instability(influences)
        if np.isinf(value):
            return value, weights
        demixing = np.eye(len(influences), dtype=weights.dtype) - influences

        def entropy(piece: slice) -> tuple[float, np.ndarray]:
            terms = (noise_entropy(demixing, scan) for scan in self.scans[piece])
            return _weighted_sum(self.shares[piece].tolist(), terms)

        def volume(pattern: bytes) -> tuple[float, np.ndarray]:
            return contraction(demixing, np.frombuffer(pattern, dtype=bool))

        for term, slope in [
            *by_rows(self.threaded, entropy, len(self.scans), PIECE),
            _weighted_sum(self.patterns.values(), self.threaded(volume, self.patterns)),
        ]:
            value += term
            gradient += slope
        penalty, slope = sparsity_penalty(weights, sparsity)
        return value + penalty, self.edges.weights(gradient) + slope

    def preconditioner(self, weights: np.ndarray, sparsity: np.ndarray) -> Preconditioner:
        ridge = sparsity * smooth_abs_curvature(weights)
        blocks = curvature.for_one(self.edges, self.correlation, weights, ridge, self.threaded)
        return curvature.with_coupling(blocks, self.edges, weights)

    def fit(self, start: np.ndarray, sparsity: np.ndarray, tol: float, budget: int) -> Solution:
        return minimise(
            lambda weights: self.objective(weights, sparsity),
            start,
            lambda weights: self.preconditioner(weights, sparsity),
            tol,
            budget,
            memory=20,
            refresh=3,
        )

    def adaptive_fit(
        self, start: np.ndarray, pilot_penalty: float, penalty: float, tol: float, budget: int
    ) -> Solution:
        """Eq. 4: a pilot fit with a plain L1 penalty, then one with `penalty / |pilot|` on each edge."""
        pilot = self.fit(start, np.full(len(start), pilot_penalty), tol, budget // 2)
        sparsity = penalty / np.maximum(np.abs(pilot.weights), SMALLEST_PILOT)
        return self.fit(pilot.weights, sparsity, tol, budget - pilot.evaluations).after(pilot)


def _weighted_sum(shares: Iterable[float], terms: Iterable[tuple[float, np.ndarray]]) -> tuple[float, np.ndarray]:
    """Of values and their gradients."""
    values, gradients = [], []
    for share, (value, gradient) in zip(shares, terms, strict=True):
        values.append(share * value)
        gradients.append(share * gradient)
    return sum(values), reduce(np.add, gradients)
