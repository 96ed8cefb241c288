"""Preconditioners. Each inverts, region by region, correlation[parents, parents] / noise variance + a ridge.

That is the likelihood's Hessian without the terms that couple regions.
"""

from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import Preconditioner
from fmridx.features.two_step.scans import Scan

DAMPING = 0.1
SMALLEST_VARIANCE = 2e-3
SMALL_VARIANCE = 0.2


def for_one(edges: Edges, correlation: np.ndarray, weights: np.ndarray, ridge: np.ndarray) -> Preconditioner:
    """For one matrix with (edge,) `weights` and an (edge,) `ridge`."""
    demixing = np.eye(len(correlation)) - edges.matrix(weights)
    variances = np.sum(demixing @ correlation * demixing, axis=1) + SMALLEST_VARIANCE
    inverses = [
        np.linalg.inv(correlation[parents][:, parents] / variance + np.diag(ridge[row] + DAMPING))
        for parents, variance, row in zip(edges.skeleton, variances, edges.rows, strict=True)
    ]
    return lambda g: np.concatenate([inverse @ g[row] for row, inverse in zip(edges.rows, inverses, strict=True)])


def for_many(
    edges: Edges, correlation: np.ndarray, scans: Sequence[Scan], weights: np.ndarray, ridge: float
) -> Preconditioner:
    """For (subject, edge) `weights`. Subjects share the correlation, but keep their own noise variances."""
    variances = SMALLEST_VARIANCE + np.array(
        [
            np.where(scan.present, np.var(scan.values - edges.matrix(own) @ scan.values, axis=1), np.inf)
            for scan, own in zip(scans, weights, strict=True)
        ]
    )
    # Where the noise is small, the shared correlation's error is magnified, so steps are shortened further.
    variances *= np.sqrt(np.minimum(variances / SMALL_VARIANCE, 1))
    spectra = [np.linalg.eigh(correlation[parents][:, parents]) for parents in edges.skeleton]
    return lambda g: np.hstack(
        [
            (g[:, row] @ axes / (sizes / variance[:, None] + ridge + DAMPING)) @ axes.T
            for row, (sizes, axes), variance in zip(edges.rows, spectra, variances.T, strict=True)
        ]
    )
