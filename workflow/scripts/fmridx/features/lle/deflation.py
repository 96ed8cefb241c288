"""A voxel matrix without the eigenvectors that get in the eigensolver's way."""

import numpy as np
from scipy import sparse

from fmridx.features.lle import blocks
from fmridx.features.lle.product import LANES, TiledMatrix

POWER_STEPS = 3
OUTLIER_BLOCKS = 5  # each slows every product, so more would gain little


class DeflatedMatrix:
    """A positive semi-definite matrix, on the space orthogonal to its null vectors and its `outliers`.

    The null vectors are the islands' constants. The outliers (vector, voxel) span eigenvectors far above
    the rest, which a few huge weights cause. Left in, they would raise the degree of every polynomial.
    """

    def __init__(self, matrix: TiledMatrix, islands: np.ndarray) -> None:
        self.matrix, self.size, self.threaded = matrix, matrix.size, matrix.threaded
        self.members = sparse.csr_array((np.ones(self.size), (np.arange(self.size), islands)))
        self.islands, self.island_sizes = islands, np.bincount(islands)
        self.outliers = np.empty((0, self.size), np.float32)

    def multiply(self, x: np.ndarray, out: np.ndarray, scale: float = 1, shift: float = 0, keep: float = 0) -> None:
        """out = scale (A - shift I) x + keep out, for blocks within the space."""
        self.matrix.multiply(x, out, scale, shift, keep)
        if len(self.outliers):
            blocks.project_out(self.outliers, out, self.threaded)

    def confine(self, x: np.ndarray) -> None:
        """Project a block into the space."""
        blocks.project_out(self.outliers, x, self.threaded)
        means = (self.members.T @ x) / self.island_sizes[:, None]
        x -= means.astype(np.float32).take(self.islands, axis=0)

    def remove_outliers(self, floor: float) -> None:
        """Find the vectors that A stretches by more than `floor`, by power iteration on one block after another.

        They need not converge. Each step shrinks their overlap with a bottom eigenvector by the ratio of
        the two eigenvalues, and once that overlap is gone, removing them leaves that eigenvector as it is.
        """
        for seed in range(1, 1 + OUTLIER_BLOCKS):
            x, y = blocks.noise(self.size, LANES, seed), blocks.zeros(self.size, LANES)
            for _ in range(POWER_STEPS):
                self.multiply(x, y)
                stretches = np.linalg.norm(blocks.orthonormalise(y, self.threaded), axis=1)
                x, y = y, x
            found = x[:, stretches > floor]
            if not found.size:
                return
            self.confine(found)
            blocks.orthonormalise(found, self.threaded)
            self.outliers = np.vstack([self.outliers, found.T])
