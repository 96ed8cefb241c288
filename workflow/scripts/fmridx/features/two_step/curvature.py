"""Preconditioners: cheap approximations to the inverse of the objective's Hessian.

The Hessian's main part has one block a region: correlation[parents, parents] / noise variance, plus a ridge from the
penalties. The determinant adds a part that couples the regions.
"""

from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import Preconditioner
from fmridx.features.two_step.scans import Scan
from fmridx.threads import Map, by_rows

DAMPING = 0.1
SMALLEST_VARIANCE = 2e-3
SMALL_VARIANCE = 0.2
POWER_STEPS = 4  # of the power iteration that estimates the size of the coupling
REGIONS = 16  # in one thread's piece of work


def for_one(
    edges: Edges, correlation: np.ndarray, weights: np.ndarray, ridge: np.ndarray, threaded: Map = map
) -> Preconditioner:
    """Invert the blocks, for one matrix with (edge,) `weights` and an (edge,) `ridge`."""
    demixing = np.eye(len(correlation)) - edges.matrix(weights)
    variances = np.sum(demixing @ correlation * demixing, axis=1) + SMALLEST_VARIANCE

    def inverse(parents: np.ndarray, variance: float, row: slice) -> np.ndarray:
        block = correlation.compress(parents, axis=0).compress(parents, axis=1) / variance
        block.flat[:: len(block) + 1] += ridge[row] + DAMPING
        return np.linalg.inv(block).astype(weights.dtype)

    inverses = list(threaded(inverse, edges.skeleton, variances, edges.rows))
    return lambda gradient: _times_blocks(gradient, inverses, edges, map)


def with_coupling(blocks: Preconditioner, edges: Edges, weights: np.ndarray) -> Preconditioner:
    """Improve the inverse D⁻¹ of the blocks to (I - D⁻¹K/2) D⁻¹ (I - K D⁻¹/2); K is the determinant's Hessian.

    That is (D + K)⁻¹ to first order, and never indefinite. It lengthens the steps that turn a pair's direction
    round, along which nearly Gaussian series leave the likelihood almost flat.
    """
    mixing = np.linalg.inv(np.eye(len(edges.skeleton)) - edges.matrix(weights)).astype(weights.dtype)

    def coupling(step: np.ndarray) -> np.ndarray:
        return edges.weights((mixing @ edges.matrix(step) @ mixing).T)

    # D⁻¹K has eigenvalues within ±1 where the noises are uncorrelated. Far from there, K must be scaled down.
    probe, largest = np.random.default_rng(0).standard_normal(len(weights)).astype(weights.dtype), 1.0
    for _ in range(POWER_STEPS):
        probe = blocks(coupling(probe / largest))
        largest = float(np.linalg.norm(probe)) or 1.0
    share = 0.5 / max(largest, 1)

    def precondition(gradient: np.ndarray) -> np.ndarray:
        step = blocks(gradient - share * coupling(blocks(gradient)))
        return step - share * blocks(coupling(step))

    return precondition


class ForMany:
    """For fused subjects. Their blocks share the pooled correlation, and so its eigenvectors, but not the variances."""

    def __init__(self, edges: Edges, correlation: np.ndarray, scans: Sequence[Scan], threaded: Map) -> None:
        self.edges, self.scans, self.threaded = edges, scans, threaded

        def spectrum(parents: np.ndarray) -> list[np.ndarray]:
            return [part.astype(np.float32) for part in np.linalg.eigh(correlation[parents][:, parents])]

        sizes, self.axes = zip(*threaded(spectrum, edges.skeleton), strict=True)
        self.sizes = np.concatenate(sizes)

    def at(self, weights: np.ndarray, stiffness: float, shared: Preconditioner) -> Preconditioner:
        """At (subject, edge) `weights`, where fusion adds the ridge `stiffness`.

        Fusion stiffens a subject's own moves but not a move of all together, which `shared` preconditions.
        """
        edges, axes, back = self.edges, self.axes, [block.T for block in self.axes]
        softness = np.empty_like(weights)  # the inverse of each block's eigenvalues

        def fill(subject: int) -> None:
            variances = np.repeat(self._variances(subject, weights[subject]), edges.skeleton.sum(axis=1))
            softness[subject] = 1 / (self.sizes / variances + stiffness + DAMPING)

        list(self.threaded(fill, range(len(weights))))

        def precondition(gradient: np.ndarray) -> np.ndarray:
            step = _times_blocks(gradient, axes, edges, self.threaded)
            step *= softness
            together = stiffness**2 * shared(_times_blocks(step.mean(axis=0), back, edges, map))
            step += softness * _times_blocks(together, axes, edges, map)
            return _times_blocks(step, back, edges, self.threaded)

        return precondition

    def _variances(self, subject: int, weights: np.ndarray) -> np.ndarray:
        scan = self.scans[subject]
        noise = scan.values - self.edges.matrix(weights) @ scan.values
        variances = SMALLEST_VARIANCE + np.where(scan.present, np.vecdot(noise, noise) / scan.length, np.inf)
        # Where the noise is small, the shared correlation's error is magnified, so steps are shortened further.
        return variances * np.sqrt(np.minimum(variances / SMALL_VARIANCE, 1))


def _times_blocks(vectors: np.ndarray, blocks: Sequence[np.ndarray], edges: Edges, threaded: Map) -> np.ndarray:
    """(..., edge) `vectors` times the block-diagonal matrix that has one block a region."""
    product = np.empty_like(vectors)

    def multiply(regions: slice) -> None:
        for row, block in zip(edges.rows[regions], blocks[regions], strict=True):
            np.matmul(vectors[..., row], block, out=product[..., row])

    by_rows(threaded, multiply, len(blocks), REGIONS)
    return product
