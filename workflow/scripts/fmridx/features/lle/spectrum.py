"""Where a matrix's eigenvalues lie, by stochastic Lanczos quadrature."""

import numpy as np
from scipy.linalg import eigh_tridiagonal

from fmridx.features.lle import blocks
from fmridx.features.lle.deflation import DeflatedMatrix
from fmridx.features.lle.product import LANES

FIRST_STEPS = 10
MAX_STEPS = 400


class Spectrum:
    """A coarse histogram: about `counts[k]` eigenvalues lie near `nodes[k]`, and none lies above `top`.

    It comes from one Lanczos run on a block of noise, taken as one long vector. Each step adds a node.
    """

    def __init__(self, matrix: DeflatedMatrix) -> None:
        self.matrix = matrix
        self.current, self.previous = blocks.noise(matrix.size, LANES), blocks.zeros(matrix.size, LANES)
        matrix.confine(self.current)
        length = float(np.linalg.norm(self.current))
        self.current /= length
        self.total = length**2 / LANES  # about the number of eigenvalues
        self.diagonal: list[float] = []  # the tridiagonal matrix's two bands
        self.links = [0.0]
        self.finished = False
        while len(self.diagonal) < FIRST_STEPS and not self.finished:
            self._step()

    def median(self) -> float:
        return self.nodes[np.searchsorted(np.cumsum(self.counts), self.total / 2)]

    def bound(self, count: float) -> float:
        """A value with `count` eigenvalues below it, or more.

        Those below a node are at least the counts of the earlier nodes (Chebyshev, Markov and Stieltjes).
        Every step gives such a bound, and they are tight enough once the count takes four nodes.
        """
        best = self.top
        while True:
            enough = np.cumsum(self.counts[:-1]) >= count
            best = self.nodes[1:][enough].min(initial=best)
            if self.finished or not enough[:3].any():
                return best
            self._step()

    def _step(self) -> None:
        current, following = self.current, self.previous
        self.matrix.multiply(current, following, keep=-self.links[-1])
        along = float(np.vdot(following, current))
        following -= along * current
        self.matrix.confine(following)  # else the recurrence amplifies what rounding leaves outside the space
        link = float(np.linalg.norm(following))
        following /= link or 1
        self.current, self.previous = following, current
        self.diagonal.append(along)
        self.nodes, vectors = eigh_tridiagonal(self.diagonal, self.links[1:])
        self.links.append(link)
        self.counts = self.total * vectors[0] ** 2
        self.top = 1.02 * (self.nodes[-1] + link * abs(vectors[-1, -1]))
        self.finished = link <= 1e-4 * along or len(self.nodes) == MAX_STEPS
