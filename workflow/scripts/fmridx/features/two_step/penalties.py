"""The penalties on influences: sparsity, fusion between subjects, and stability."""

from typing import NamedTuple, Self

import numpy as np

from fmridx.features.two_step.splines import convolve_histograms, fill_histograms, read_field
from fmridx.threads import Map, by_rows

SHARPNESS = 50.0
LATTICE = 0.01  # half the width of the smoothed corner
MARGIN = 20  # lattice steps beyond which the smoothed absolute value is straight
SQUARINGS = 7
FREE_RADIUS = 0.95
EXPLODED = 1e8  # a power this large counts as unstable, before its square overflows float32


def smooth_abs(w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """logcosh(50 w) / 50, and its slope."""
    slope = np.tanh(SHARPNESS * w)
    return np.abs(w) - np.log(1 + np.abs(slope)) / SHARPNESS, slope


def smooth_abs_curvature(w: np.ndarray) -> np.ndarray:
    return SHARPNESS * (1 - np.tanh(SHARPNESS * w) ** 2)


def sparsity_penalty(weights: np.ndarray, strengths: np.ndarray) -> tuple[float, np.ndarray]:
    """The smoothed L1 penalty with (edge,) `strengths`, and its gradient."""
    sizes, slopes = smooth_abs(weights)
    slopes *= strengths
    return float(strengths @ sizes), slopes


class Histograms(NamedTuple):
    """How the subjects' weights on each edge spread over the lattice. It does not say whose weight is which."""

    first: np.ndarray  # (edge,) the node at which each histogram starts
    bounds: np.ndarray  # (edge + 1,) edge e owns mass[bounds[e]:bounds[e + 1]]
    mass: np.ndarray  # each histogram sums to the number of subjects

    @classmethod
    def of(cls, weights: np.ndarray, threaded: Map = map) -> Self:
        """Of (subject, edge) weights."""
        first = np.floor(weights.min(axis=0) / LATTICE).astype(np.int64) - 1
        last = np.ceil(weights.max(axis=0) / LATTICE).astype(np.int64) + 2
        bounds = np.concatenate([[0], np.cumsum(last + 1 - first)])
        mass = np.zeros(bounds[-1])

        def fill(edges: slice) -> None:
            fill_histograms(weights[:, edges] / LATTICE, first[edges], bounds[edges], mass)

        by_rows(threaded, fill, len(first), 256)
        return cls(first, bounds, mass)


class FusionField:
    """For each edge, the function w -> sum over the subjects of smooth_abs(w - their weight), tabulated."""

    def __init__(self, subjects: Histograms) -> None:
        self.first = subjects.first - MARGIN
        self.bounds = subjects.bounds + 2 * MARGIN * np.arange(len(subjects.bounds))
        reach = np.diff(self.bounds).max(initial=0)
        gaps = LATTICE * np.arange(-reach, reach + 1)
        # Binning and reading each blur by a variance of LATTICE² / 3; the second term undoes that.
        profile = smooth_abs(gaps)[0] - LATTICE**2 / 3 * smooth_abs_curvature(gaps)
        self.field = np.zeros(self.bounds[-1])
        convolve_histograms(np.asarray(subjects.mass, float), subjects.bounds, MARGIN, profile, self.field)

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The field summed over (subject, edge) `weights`, and its gradient."""
        slopes = weights / LATTICE
        total = read_field(slopes, self.first, self.bounds, self.field)
        slopes /= LATTICE
        return total, slopes

    def curvature(self, weights: np.ndarray) -> np.ndarray:
        """The second derivative at (edge,) `weights`."""
        _, (below, above) = self(np.array([weights - LATTICE, weights + LATTICE]))
        return (above - below) / (2 * LATTICE)


def instability(influences: np.ndarray) -> tuple[float, np.ndarray]:
    """A barrier on r = ‖B^128‖^(1/128), which bounds the spectral radius of (m, m) B, and its gradient.

    It is 0 up to r = 0.95 and infinite from r = 1.
    """
    powers = [influences]  # B, B², B⁴, ...
    for k in range(SQUARINGS + 1):
        norm = float(np.vdot(powers[k], powers[k])) ** 0.5
        bound = norm ** (1 / 2**k)
        if bound <= FREE_RADIUS:
            return 0.0, np.zeros_like(influences)  # higher powers can only lower the bound
        if not norm < (EXPLODED if k < SQUARINGS else 1):
            return np.inf, np.zeros_like(influences)
        if k < SQUARINGS:
            powers.append(powers[k] @ powers[k])
    gradient = powers.pop() / norm**2  # of log ‖B^128‖, carried back through the squarings
    for power in reversed(powers):
        gradient = gradient @ power.T + power.T @ gradient
    odds = (bound - FREE_RADIUS) / (1 - bound)
    slope = odds * (2 + odds)
    return (bound - FREE_RADIUS) * odds, slope * bound / 2**SQUARINGS * gradient
