"""The polynomial that turns a matrix's crowded bottom eigenvalues into well-spaced top ones."""

import numpy as np

from fmridx.features.lle import blocks
from fmridx.features.lle.deflation import DeflatedMatrix

GAIN = 10  # about p(0). More takes more products, and less takes more orthogonalisation
LOW_DEGREE = 5  # below it, orthogonalisation outweighs the products, so p(0) may rise to about MAX_GAIN
MAX_GAIN = 100
RESOLUTION = 5e-5  # as a share of the top eigenvalue: below it, float32 limits a filter's degree and its accuracy


class ChebyshevFilter:
    """p(λ) = T((centre - λ) / half), which stays within ±1 from `cut` to `top`, and rises below `cut`."""

    def __init__(self, cut: float, top: float) -> None:
        cut = np.clip(cut, RESOLUTION * top, 0.9 * top)
        self.centre, self.half = (top + cut) / 2, (top - cut) / 2
        usual, most = np.arccosh([GAIN, MAX_GAIN]) / np.arccosh(self.centre / self.half)
        degree = max(usual, min(LOW_DEGREE, most))
        self.degree = int(degree) | 1  # odd, so that an eigenvalue above `top` cannot pass for a low one

    def apply(self, matrix: DeflatedMatrix, x: np.ndarray) -> np.ndarray:
        """p(A) x, by the three-term recurrence, which overwrites x."""
        y = blocks.zeros(*x.shape)
        matrix.multiply(x, y, -1 / self.half, self.centre)
        for _ in range(self.degree - 1):
            matrix.multiply(y, x, -2 / self.half, self.centre, keep=-1)
            x, y = y, x
        return y

    def invert(self, heights: np.ndarray) -> np.ndarray:
        """The lowest λ at which p takes each value."""
        return self.centre - self.half * np.cosh(np.arccosh(heights + 0j) / self.degree).real
