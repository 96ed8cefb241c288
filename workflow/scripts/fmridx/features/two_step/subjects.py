"""Masked ICA with an influence matrix for each subject, fused to the others' (Eq. 6)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.likelihood import contraction, noise_entropy
from fmridx.features.two_step.penalties import FusionField, instability, smooth_abs, smooth_abs_slope
from fmridx.features.two_step.pooled import pieces
from fmridx.features.two_step.scans import Scan
from fmridx.threads import Map


@dataclass(frozen=True)
class Subject:
    """One subject's own part of the objective."""

    scan: Scan
    edges: Edges
    share: float  # the weight of its mean log-likelihood
    strength: float  # the weight of its L1 penalty

    @property
    def sparsity(self) -> np.ndarray:
        """The (edge,) L1 strengths. An empty region's edges have none, so that fusion alone fills them."""
        return self.strength * self.edges.weights(np.outer(self.scan.present, self.scan.present))

    def objective(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        influences = self.edges.matrix(weights)
        barrier, push = instability(influences)
        if np.isinf(barrier):
            return barrier, weights
        demixing = np.eye(len(influences)) - influences
        entropy, score = noise_entropy(demixing, self.scan)
        volume, inverse = contraction(demixing, self.scan.present)
        sparsity = self.sparsity
        return (
            self.share * (entropy + volume + barrier) + sparsity @ smooth_abs(weights),
            self.share * self.edges.weights(score + inverse + push) + sparsity * smooth_abs_slope(weights),
        )


def joint_objective(
    weights: np.ndarray, subjects: Sequence[Subject], pair_fusion: float, spread: Map
) -> tuple[float, np.ndarray]:
    """All subjects' objectives at (subject, edge) `weights`, plus `pair_fusion` times each pair's distance."""
    values, gradient = np.empty(len(subjects)), np.empty_like(weights)

    def evaluate(piece: range) -> float:
        for i in piece:
            values[i], gradient[i] = subjects[i].objective(weights[i])
        return values[piece].sum()

    value = sum(spread(evaluate, pieces(len(subjects))))
    if np.isinf(value):
        return value, gradient
    distance, pull = FusionField(weights)(weights)
    gradient += pair_fusion * pull
    return value + pair_fusion * distance / 2, gradient


def newcomer_objective(
    weights: np.ndarray, subject: Subject, pair_fusion: float, fitted: FusionField
) -> tuple[float, np.ndarray]:
    """One subject's objective at (edge,) `weights`, fused to subjects that are held fixed."""
    value, gradient = subject.objective(weights)
    distance, pull = fitted(weights[None])
    return value + pair_fusion * distance, gradient + pair_fusion * pull[0]
