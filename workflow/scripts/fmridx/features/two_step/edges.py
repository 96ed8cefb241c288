"""The free entries of an influence matrix, as a vector."""

import numpy as np


class Edges:
    """The directed edges of an (m, m) skeleton, row by row."""

    def __init__(self, skeleton: np.ndarray) -> None:
        self.skeleton = skeleton
        self._flat = np.flatnonzero(skeleton)
        counts = skeleton.sum(axis=1)
        self.rows = [slice(end - count, end) for end, count in zip(np.cumsum(counts), counts, strict=True)]

    def weights(self, influences: np.ndarray) -> np.ndarray:
        """(..., m, m) -> (..., edge)."""
        return influences.reshape(*influences.shape[:-2], -1).take(self._flat, axis=-1)

    def matrix(self, weights: np.ndarray) -> np.ndarray:
        """(edge,) -> (m, m)."""
        influences = np.zeros(self.skeleton.size, weights.dtype)
        influences[self._flat] = weights
        return influences.reshape(self.skeleton.shape)
