"""Block Lanczos with full reorthogonalisation and thick restarts (Wu and Simon 2000)."""

from collections.abc import Callable

import numpy as np

from fmridx.features.lle import blocks
from fmridx.features.lle.deflation import DeflatedMatrix

MAX_PASSES = 10  # of orthogonalisation; a block of full rank takes one


class BlockLanczos:
    """An orthonormal basis V (vector, voxel) of a Krylov space of a symmetric operator B, and H = V B Vᵀ.

    B Vᵀ = Vᵀ H + Q [0 … 0 R] always holds, where Q is the `block` that joins the basis next, and R its `link`.
    """

    def __init__(
        self, operator: Callable[[np.ndarray], np.ndarray], space: DeflatedMatrix, start: np.ndarray, capacity: int
    ) -> None:
        self.operator, self.space, self.threaded = operator, space, space.threaded
        self.basis = np.empty((capacity, space.size), np.float32)
        self.projected = np.zeros((capacity, capacity))  # H's lower triangle
        self.size = 0
        self.coupled = 0  # B Q is orthogonal to the basis vectors before this one
        self._set_block(start)

    def step(self) -> None:
        """Add the block to the basis, and make the next one from its image under B."""
        new = slice(self.size, self.size + self.block.shape[1])
        coupled = slice(self.coupled, new.stop)
        self.basis[new] = self.block.T
        image = self.operator(self.block)
        self.projected[new, coupled] = blocks.project_out(self.basis[coupled], image, self.threaded).T
        self.coupled, self.size = new.start, new.stop
        self._set_block(image)

    def ritz_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """B's Ritz values from the top, their vectors as rows of weights on the basis, and their residual norms."""
        values, vectors = np.linalg.eigh(self.projected[: self.size, : self.size])
        residuals = np.linalg.norm(self.link @ vectors[-len(self.link) :], axis=0)
        return values[::-1], vectors.T[::-1], residuals[::-1]

    def restart(self, values: np.ndarray, weights: np.ndarray) -> None:
        """Shrink the basis to these Ritz vectors."""
        kept = len(values)
        blocks.combine(weights, self.basis[: self.size], self.basis[:kept], self.threaded)
        self.projected[:] = 0
        self.projected[:kept, :kept] = np.diag(values)
        self.coupled, self.size = 0, kept

    def _set_block(self, x: np.ndarray) -> None:
        """Factor x as QR, with Q orthogonal to the basis. Where x lacks rank, its rounding errors fill Q."""
        self.block, self.link = x, blocks.orthonormalise(x, self.threaded)
        for _ in range(MAX_PASSES):
            self.space.confine(x)
            blocks.project_out(self.basis[: self.size], x, self.threaded)
            factor = blocks.orthonormalise(x, self.threaded)
            self.link = factor @ self.link
            if np.linalg.norm(factor, axis=1).min() > 0.5:  # little cancelled, so little was lost to rounding
                return
        raise np.linalg.LinAlgError("The block cannot be made orthogonal to the basis")
