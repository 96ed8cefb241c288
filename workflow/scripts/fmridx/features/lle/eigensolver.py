"""The bottom eigenvectors of a voxel matrix A, as the top ones of a polynomial p(A), by block Lanczos.

A is positive semi-definite, and each island's constant vector is a null vector, which is left out.
"""

import warnings
from functools import partial

import numpy as np

from fmridx.errors import InputError
from fmridx.features.lle import blocks
from fmridx.features.lle.chebyshev import RESOLUTION, ChebyshevFilter
from fmridx.features.lle.deflation import DeflatedMatrix
from fmridx.features.lle.lanczos import BlockLanczos
from fmridx.features.lle.product import LANES, TiledMatrix
from fmridx.features.lle.spectrum import Spectrum
from fmridx.threads import progress

TOLERANCE = 3e-4  # on the estimate of each eigenvalue's relative error
ROUNDING = 5e-7  # the error that float32 allows, as a share of the top eigenvalue
OUTLIER = 6  # eigenvalues over this many times the median are removed before the solve
MAX_STEPS = 2000


def bottom_modes(matrix: TiledMatrix, islands: np.ndarray, guesses: np.ndarray, count: int) -> np.ndarray:
    """`count` orthonormal modes (mode, voxel) by ascending eigenvalue, from `guesses` (mode, voxel)."""
    width = LANES  # the Krylov space grows by this many vectors a step
    while 2 * _capacity(count, width) <= matrix.size - islands.max():
        try:
            values, modes = _krylov_modes(DeflatedMatrix(matrix, islands), guesses[:count], count, width)
        except np.linalg.LinAlgError as error:
            raise InputError("The modes did not converge. Raise the regularization.") from error
        # It holds only `width` vectors of a repeated eigenvalue, such as many equal islands give.
        repeated = np.isclose(values[width - 1 :], values[: 1 - width], rtol=10 * TOLERANCE, atol=0)
        if width >= count or not repeated.any():
            return modes
        width *= 2
    return _dense_modes(matrix, islands, count)


def _capacity(count: int, width: int) -> int:
    """The most vectors in the Krylov basis."""
    return 2 * count + 6 * width


def _krylov_modes(matrix: DeflatedMatrix, guesses: np.ndarray, count: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The bottom eigenvalues and their modes, by a filter that is fitted to the matrix's spectrum."""
    spectrum = Spectrum(matrix)
    top = spectrum.top
    if top > (floor := OUTLIER * spectrum.median()):
        matrix.remove_outliers(floor)
        spectrum = Spectrum(matrix)
    # The margins cover the error of a stochastic count, and a repeated eigenvalue that lies on the bound.
    cut = 1.1 * spectrum.bound(1.1 * count + width)
    polynomial = ChebyshevFilter(cut, spectrum.top)
    start = _first_block(guesses, width)
    lanczos = BlockLanczos(partial(polynomial.apply, matrix), matrix, start, _capacity(count, width))
    values, modes = _iterate(lanczos, polynomial, spectrum, count)
    _check_precision(values[-1], top)
    return values, modes


def _first_block(guesses: np.ndarray, width: int) -> np.ndarray:
    """Random mixtures of the guesses, with a little noise so that they miss no eigenvector."""
    count, voxels = guesses.shape
    x = blocks.noise(voxels, width)
    x *= 0.03 * (count / voxels) ** 0.5
    x += guesses.T @ blocks.noise(count, width, seed=1)
    return x


def _iterate(
    lanczos: BlockLanczos, polynomial: ChebyshevFilter, spectrum: Spectrum, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Step until A's `count` bottom eigenvalues have converged; return them and their modes."""
    capacity, width = len(lanczos.basis), lanczos.block.shape[1]
    kept = count + (capacity - count) // 3  # the vectors that survive a restart
    for step in progress(iter(range(MAX_STEPS)), "Eigenvector steps"):
        lanczos.step()
        full = lanczos.size + width > capacity
        if not full and (lanczos.size < kept or step % (1 + count // 128)):  # checks cost count³, so space them
            continue
        heights, weights, residuals = lanczos.ritz_pairs()
        values = polynomial.invert(heights[:count])
        unwanted = heights[count:kept].mean()
        errors = _errors(polynomial, heights[:count], residuals[:count], unwanted, spectrum.median())
        if np.all(errors <= TOLERANCE * np.maximum(values, RESOLUTION * spectrum.top)):
            modes = np.empty((count, lanczos.space.size), np.float32)
            blocks.combine(weights[:count], lanczos.basis[: lanczos.size], modes, lanczos.threaded)
            return values, modes
        if full:
            lanczos.restart(heights[:kept], weights[:kept])
    raise np.linalg.LinAlgError(f"No convergence in {MAX_STEPS} steps")


def _errors(
    polynomial: ChebyshevFilter, heights: np.ndarray, residuals: np.ndarray, unwanted: float, bulk: float
) -> np.ndarray:
    """Estimated errors in A's eigenvalues, from the Ritz values (`heights`) and residual norms r of p(A).

    A residual may come from eigenvectors near the `unwanted` height, which lower the height by r² / gap.
    Or it may come from those near A's `bulk` eigenvalue, where p ≤ 1. Their share is (r / (height - 1))².
    """
    gaps = np.maximum(heights - unwanted, 1e-3)
    near = polynomial.invert(heights) - polynomial.invert(heights + residuals**2 / gaps)
    return np.maximum(near, bulk * (residuals / np.maximum(heights - 1, 0.1)) ** 2)


def _check_precision(highest: float, top: float) -> None:
    if ROUNDING * top > 0.05 * highest:
        warnings.warn(
            f"The modes are imprecise: their eigenvalues reach {highest:.2g}, but the matrix's reach "
            f"{top:.2g}. Raise the regularization, the radius or the number of components.",
            stacklevel=2,
        )


def _dense_modes(matrix: TiledMatrix, islands: np.ndarray, count: int) -> np.ndarray:
    """The same modes, for a mask with too few voxels to iterate on."""
    identity = np.eye(matrix.size, -(-matrix.size // LANES) * LANES, dtype=np.float32)
    dense = np.zeros_like(identity)
    matrix.multiply(identity, dense)
    constants = (islands[:, None] == islands) / np.bincount(islands)[islands]
    values, vectors = np.linalg.eigh(dense[:, : matrix.size] - constants)
    _check_precision(values[islands.max() + count], values[-1])
    return np.ascontiguousarray(vectors.T[islands.max() + 1 :][:count], np.float32)
