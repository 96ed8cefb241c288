"""The free entries of an influence matrix, as a vector."""

import numpy as np

from fmridx.features.two_step.lbfgs import Preconditioner
from fmridx.features.two_step.splines import VARIANCE_FLOOR


class Edges:
    """The directed edges of an (m, m) skeleton, row by row."""

    def __init__(self, skeleton: np.ndarray) -> None:
        self.skeleton = skeleton
        self.effects, self.causes = np.nonzero(skeleton)
        self._flat = np.flatnonzero(skeleton)

    def weights(self, influences: np.ndarray) -> np.ndarray:
        """(..., m, m) -> (..., edge)."""
        return influences.reshape(*influences.shape[:-2], -1).take(self._flat, axis=-1)

    def matrix(self, weights: np.ndarray) -> np.ndarray:
        """(edge,) -> (m, m)."""
        influences = np.zeros(self.skeleton.size)
        influences[self._flat] = weights
        return influences.reshape(self.skeleton.shape)

    def preconditioner(
        self, correlation: np.ndarray, weights: np.ndarray, ridge: np.ndarray
    ) -> Preconditioner:
        """Invert, for each region, correlation[parents, parents] / noise variance + diag(ridge).

        That is the Hessian at (edge,) `weights` without the terms that couple regions; `ridge` is (edge,).
        """
        demixing = np.eye(len(correlation)) - self.matrix(weights)
        variances = np.sum(demixing @ correlation * demixing, axis=1) + VARIANCE_FLOOR
        bounds = np.searchsorted(self.effects, np.arange(len(correlation) + 1))
        rows = [slice(*pair) for pair in zip(bounds[:-1], bounds[1:], strict=True)]
        inverses = [
            np.linalg.inv(correlation[parents][:, parents] / variance + np.diag(ridge[row]))
            for parents, variance, row in zip(self.skeleton, variances, rows, strict=True)
        ]
        return lambda gradient: np.concatenate(
            [gradient[..., row] @ inverse for row, inverse in zip(rows, inverses, strict=True)], axis=-1
        )
