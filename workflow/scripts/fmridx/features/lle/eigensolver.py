"""The bottom eigenvectors of a voxel matrix, by Chebyshev-filtered block iteration (Zhou and Saad 2007).

Blocks are float32 (voxel, vector). The matrix is positive semi-definite, and each island's constant vector
is a null vector, which is left out.
"""

import warnings

import numpy as np
from scipy import sparse

from fmridx.errors import InputError
from fmridx.features.lle.product import LANES, TiledMatrix
from fmridx.threads import Map, by_rows, progress

TOLERANCE = 3e-4  # on the bound for each eigenvalue's relative error
ROUNDING = 5e-7  # the residual that float32 allows, as a share of the top eigenvalue
GROWTH = 1e5  # the most that one filter may favour a vector, before float32 loses the others
MAX_ROUNDS = 200


def block_width(count: int) -> int:
    """The vectors to iterate when `count` are wanted. Spare ones widen the gap that sets the pace."""
    return LANES * int(np.ceil((1.08 * count + 8) / LANES))


def bottom_modes(matrix: TiledMatrix, islands: np.ndarray, start: np.ndarray, count: int) -> np.ndarray:
    """Orthonormal modes (mode, voxel) by ascending eigenvalue, from guesses `start` (mode, voxel).

    The first `count` have converged; the spare ones after them are only good guesses.
    """
    width, threaded = block_width(count), matrix.threaded
    if matrix.size - islands.max() < 4 * width:
        return _dense_modes(matrix, islands, count)[:width]
    members = sparse.csr_array((np.ones(matrix.size, np.float32), (np.arange(matrix.size), islands)))
    top = _top_eigenvalue(matrix)
    x = _first_block(start, width, threaded)
    y = _block(matrix.size, width)
    for _ in progress(iter(range(MAX_ROUNDS)), "Eigenvector rounds"):
        _remove_island_means(x, members, threaded)
        values, residuals = _rayleigh_ritz(matrix, x, y)
        gaps = np.maximum(values[-1] - values, 0.01 * values)
        allowed = np.maximum(np.sqrt(TOLERANCE * np.abs(values) * gaps), ROUNDING * top)
        excess = (residuals / allowed)[:count]
        if excess.max() <= 1:
            _check_precision(values[count - 1], top)
            return _transposed(x, threaded)
        # A Ritz value is too high by about r² over its distance to the bulk of the spectrum.
        estimates = np.maximum(values - 2.5 * residuals**2 / (top - values), values / 3)
        _filter(matrix, x, y, np.sort(estimates), excess, top)
    raise InputError("The modes did not converge. Raise the regularization.")


def _check_precision(highest: float, top: float) -> None:
    if ROUNDING * top > 0.05 * highest:
        warnings.warn(
            f"The modes are imprecise: their eigenvalues reach {highest:.2g}, but the matrix's reach "
            f"{top:.2g}. Raise the regularization, the radius or the number of components.",
            stacklevel=2,
        )


def _transposed(x: np.ndarray, threaded: Map) -> np.ndarray:
    modes = np.empty(x.shape[::-1], np.float32)
    by_rows(threaded, lambda rows: np.copyto(modes[:, rows], x[rows].T), len(x), 512)
    return modes


def _block(voxels: int, width: int) -> np.ndarray:
    """Zeros whose rows start on cache lines."""
    memory = np.zeros(voxels * width + LANES, np.float32)
    skip = -memory.ctypes.data // 4 % LANES
    return memory[skip : skip + voxels * width].reshape(voxels, width)


def _first_block(start: np.ndarray, width: int, threaded: Map) -> np.ndarray:
    """The guesses with a little seeded noise, so that no eigenvector is missing from their span."""
    voxels = start.shape[1]
    x = _block(voxels, width)

    def fill(rows: slice) -> None:
        np.random.default_rng(rows.start).random(dtype=np.float32, out=x[rows])
        x[rows] -= 0.5
        x[rows] *= 0.03 / voxels**0.5
        x[rows, : len(start)] += start[:width, rows].T

    by_rows(threaded, fill, voxels, 512)
    return x


def _dense_modes(matrix: TiledMatrix, islands: np.ndarray, count: int) -> np.ndarray:
    """Every mode, for a mask with too few voxels to iterate on."""
    identity = np.eye(matrix.size, -(-matrix.size // LANES) * LANES, dtype=np.float32)
    dense = np.zeros_like(identity)
    matrix.multiply(identity, dense)
    constants = (islands[:, None] == islands) / np.bincount(islands)[islands]
    values, vectors = np.linalg.eigh(dense[:, : matrix.size] - constants)
    _check_precision(values[islands.max() + count], values[-1])
    return np.ascontiguousarray(vectors.T[islands.max() + 1 :], np.float32)


def _top_eigenvalue(matrix: TiledMatrix, steps: int = 10) -> float:
    """A little more than the top eigenvalue, from a short Lanczos run in each lane."""
    current, previous = _block(matrix.size, LANES), _block(matrix.size, LANES)
    current[:] = np.random.default_rng(0).random(current.shape, np.float32) - 0.5
    current /= np.linalg.norm(current)
    tridiagonal = np.zeros((steps + 1, steps + 1))
    link = 0.0
    for k in range(steps):
        matrix.multiply(current, previous, keep=-link)
        tridiagonal[k, k] = along = float(np.vdot(previous, current))
        previous -= along * current
        tridiagonal[k + 1, k] = link = float(np.linalg.norm(previous))
        if link <= 1e-4 * along:
            break
        previous /= link
        current, previous = previous, current
    values, vectors = np.linalg.eigh(tridiagonal[:steps, :steps])
    return 1.02 * (values[-1] + link * abs(vectors[-1, -1]))


def _remove_island_means(x: np.ndarray, members: sparse.csr_array, threaded: Map) -> None:
    sums = sum(by_rows(threaded, lambda rows: members[rows].T @ x[rows], len(x)))
    means = (sums / members.sum(axis=0)[:, None]).astype(np.float32)
    by_rows(threaded, lambda rows: np.subtract(x[rows], members[rows] @ means, out=x[rows]), len(x))


def _inner(a: np.ndarray, b: np.ndarray, threaded: Map) -> np.ndarray:
    """aᵀb, summed in float64."""
    return sum(by_rows(threaded, lambda rows: a[rows].T @ b[rows], len(a)), np.zeros((a.shape[1], b.shape[1])))


def _whitening(x: np.ndarray, threaded: Map) -> np.ndarray:
    """W such that xW is orthonormal. A block too skewed for one float32 step is first mended in place."""
    while True:
        gram = _inner(x, x, threaded)
        lengths = np.sqrt(np.diag(gram))
        values, vectors = np.linalg.eigh(gram / np.outer(lengths, lengths))
        whitening = vectors / np.sqrt(np.maximum(values, 1e-7)) / lengths[:, None]
        if values[0] > 1e-2:
            return whitening
        step = whitening.astype(np.float32)
        by_rows(threaded, lambda rows: np.copyto(x[rows], x[rows] @ step), len(x))  # noqa: B023


def _rayleigh_ritz(matrix: TiledMatrix, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn x into the Ritz vectors of its span and y into Ax; return the Ritz values and residual norms."""
    whitening = _whitening(x, matrix.threaded)
    matrix.multiply(x, y)
    values, vectors = np.linalg.eigh(whitening.T @ _inner(x, y, matrix.threaded) @ whitening)
    rotation = (whitening @ vectors).astype(np.float32)

    def rotate(rows: slice) -> np.ndarray:
        x[rows], y[rows] = x[rows] @ rotation, y[rows] @ rotation
        residual = y[rows] - x[rows] * values.astype(np.float32)
        return np.einsum("ij,ij->j", residual, residual)

    return values, np.sqrt(sum(by_rows(matrix.threaded, rotate, len(x), 1024)))


def _filter(
    matrix: TiledMatrix, x: np.ndarray, y: np.ndarray, values: np.ndarray, excess: np.ndarray, top: float
) -> None:
    """x = T(A) x, given y = Ax, for the Chebyshev polynomial T that stays within ±1 above the block's values.

    Each vector gets the degree that should cut its residual by `excess`, so the low ones stop early.
    """
    cut = np.clip(values[-1], ROUNDING * top, 0.9 * top)
    centre, half = float(top + cut) / 2, float(top - cut) / 2
    rates = np.arccosh(np.maximum((centre - values[: len(excess)]) / half, 1 + 1e-9))
    needed = np.log(np.maximum(3 * excess, 1)) / rates
    degrees = np.minimum(np.maximum.accumulate(needed), np.log(GROWTH) / np.arccosh(centre / half))
    by_rows(matrix.threaded, lambda rows: np.copyto(y[rows], (y[rows] - centre * x[rows]) / half), len(x), 512)
    for degree in range(0, int(np.ceil(degrees[-1])), 2):
        first = int(np.searchsorted(degrees, degree, side="right")) // LANES * LANES
        if degree:
            matrix.multiply(x, y, 2 / half, centre, -1, first)
        matrix.multiply(y, x, 2 / half, centre, -1, first)
