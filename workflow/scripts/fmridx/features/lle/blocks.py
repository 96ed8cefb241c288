"""Dense float32 algebra on blocks (voxel, vector) and orthonormal bases (vector, voxel), in fixed pieces."""

import numpy as np

from fmridx.features.lle.product import LANES
from fmridx.threads import Map, by_rows


def zeros(voxels: int, width: int) -> np.ndarray:
    """A block whose rows start on cache lines."""
    memory = np.zeros(voxels * width + LANES, np.float32)
    skip = -memory.ctypes.data // 4 % LANES
    return memory[skip : skip + voxels * width].reshape(voxels, width)


def noise(voxels: int, width: int, seed: int = 0) -> np.ndarray:
    """A block of seeded standard normal values."""
    return np.random.default_rng(seed).standard_normal(dtype=np.float32, out=zeros(voxels, width))


def inner(left: np.ndarray, right: np.ndarray, threaded: Map) -> np.ndarray:
    """left @ right for (vector, voxel) and (voxel, vector), summed in float64."""
    parts = by_rows(threaded, lambda rows: left[:, rows] @ right[rows], len(right))
    return sum(parts, np.zeros(parts[0].shape))


def project_out(basis: np.ndarray, x: np.ndarray, threaded: Map) -> np.ndarray:
    """Remove from x its part in the span of the basis, and return that part's coefficients."""
    along = inner(basis, x, threaded).astype(np.float32)
    if len(basis):
        by_rows(threaded, lambda rows: np.subtract(x[rows], basis[:, rows].T @ along, out=x[rows]), len(x))
    return along


def combine(weights: np.ndarray, basis: np.ndarray, out: np.ndarray, threaded: Map) -> None:
    """out = weights @ basis, where `out` may overlap the basis."""
    weights = weights.astype(np.float32)
    by_rows(threaded, lambda rows: np.copyto(out[:, rows], weights @ basis[:, rows]), basis.shape[1])


def orthonormalise(x: np.ndarray, threaded: Map) -> np.ndarray:
    """Replace x by Q, and return R, such that x = QR. The rows of R are as long as x's singular values.

    Q is orthonormal as far as one float32 step allows, so a skewed block needs a second call.
    """
    squares, vectors = np.linalg.eigh(inner(x.T, x, threaded))
    lengths = np.sqrt(np.maximum(squares, 1e-7 * squares[-1]))
    whitening = (vectors / lengths).astype(np.float32)
    by_rows(threaded, lambda rows: np.copyto(x[rows], x[rows] @ whitening), len(x))
    return (vectors * lengths).T
