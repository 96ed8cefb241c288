"""Masked ICA with an influence matrix for each subject, fused to the others' (Eq. 6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fmridx.features.two_step import curvature
from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import Preconditioner, Solution, minimise
from fmridx.features.two_step.likelihood import contraction, noise_entropy
from fmridx.features.two_step.penalties import SHARPNESS, FusionField, Histograms, instability, sparsity_penalty
from fmridx.features.two_step.pooled import PIECE, PooledICA
from fmridx.features.two_step.scans import Scan, pooled_correlation
from fmridx.threads import Map, by_rows, progress


@dataclass(frozen=True)
class SubjectObjective:
    """One subject's own part of the objective."""

    scan: Scan
    edges: Edges
    share: float  # the weight of its mean log-likelihood
    strength: float  # the weight of its L1 penalty

    @cached_property
    def sparsity(self) -> np.ndarray:
        """The (edge,) L1 strengths. An empty region's edges have none, so that fusion alone fills them."""
        return np.float32(self.strength) * self.edges.weights(np.outer(self.scan.present, self.scan.present))

    def objective(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        influences = self.edges.matrix(weights)
        barrier, push = instability(influences)
        if np.isinf(barrier):
            return barrier, weights
        demixing = np.eye(len(influences), dtype=weights.dtype) - influences
        entropy, score = noise_entropy(demixing, self.scan)
        volume, inverse = contraction(demixing, self.scan.present)
        penalty, slope = sparsity_penalty(weights, self.sparsity)
        return (
            self.share * (entropy + volume + barrier) + penalty,
            self.share * self.edges.weights(score + inverse + push) + slope,
        )

    def fit_alone(self, start: np.ndarray, others: FusionField, fusion: float, tol: float, budget: int) -> Solution:
        """Fit (edge,) weights, fused with a strength of `fusion` to each of some fixed subjects."""
        correlation = pooled_correlation([self.scan])

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self.objective(weights)
            distance, pull = others(weights[None])
            return value + fusion * distance, gradient + fusion * pull[0]

        def preconditioner(weights: np.ndarray) -> Preconditioner:
            return curvature.for_one(self.edges, correlation, weights, fusion * others.curvature(weights))

        return minimise(objective, start, preconditioner, tol, budget, memory=8, refresh=10)


def mean_sparsity(subjects: Sequence[SubjectObjective]) -> np.ndarray:
    return np.mean([subject.sparsity for subject in subjects], axis=0)


def joint_objective(
    weights: np.ndarray, subjects: Sequence[SubjectObjective], fusion: float, threaded: Map
) -> tuple[float, np.ndarray]:
    """All subjects' objectives at (subject, edge) `weights`, plus `fusion` times each pair's distance."""
    gradient = np.empty_like(weights)

    def evaluate(piece: slice) -> float:
        values, gradient[piece] = zip(*map(SubjectObjective.objective, subjects[piece], weights[piece]), strict=True)
        return sum(values)

    value = sum(by_rows(threaded, evaluate, len(subjects), PIECE))
    if np.isinf(value):
        return value, gradient
    field = FusionField(Histograms.of(weights, threaded))

    def fuse(piece: slice) -> float:
        distance, pull = field(weights[piece])
        gradient[piece] += fusion * pull
        return fusion * distance / 2

    return value + sum(by_rows(threaded, fuse, len(subjects), PIECE)), gradient


def fit_jointly(
    subjects: Sequence[SubjectObjective], pooled: PooledICA, start: np.ndarray, fusion: float, tol: float, budget: int
) -> Solution:
    """Minimise `joint_objective` from (subject, edge) weights until no subject is steeper than `tol`.

    Joint descent settles the group and most subjects. The few whose noise nearly vanishes in some region
    would hold all the others up, so they finish alone, and the whole gradient is then tested again.
    """
    bar = progress(None, "Two-step, evaluations of all subjects")

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        bar.update()
        return joint_objective(weights, subjects, fusion, pooled.threaded)

    sparsity = mean_sparsity(subjects)
    blocks = curvature.ForMany(pooled.edges, pooled.correlation, pooled.scans, pooled.threaded)
    stiffness = 0.8 * SHARPNESS * fusion * len(subjects)  # a little under fusion's curvature at no distance

    def preconditioner(weights: np.ndarray) -> Preconditioner:
        return blocks.at(weights, stiffness, pooled.preconditioner(weights.mean(axis=0), sparsity))

    weights, used = start, np.zeros(len(subjects), dtype=int)
    with bar:
        while True:
            joint = minimise(
                objective,
                weights,
                preconditioner,
                0.8 * tol,
                budget - used.max(),
                memory=8,
                refresh=5,
                threaded=pooled.threaded,
            )
            weights, used = joint.weights, used + joint.evaluations
            converged = bool(joint.steepness.max() <= tol)
            left = budget - used.max() - 1  # one is kept for the test
            if converged or left < 1:
                return Solution(weights, joint.steepness, int(used.max()), converged)
            late = np.flatnonzero(joint.steepness > 0.9 * tol).tolist()
            others = FusionField(Histograms.of(weights, pooled.threaded))
            alone = partial(SubjectObjective.fit_alone, others=others, fusion=fusion, tol=tol / 2, budget=left)
            fits = pooled.threaded(alone, [subjects[i] for i in late], weights[late])
            for i, fit in zip(late, fits, strict=True):
                weights[i] = fit.weights
                used[i] += fit.evaluations
