"""Making modes comparable across subjects, by turning them toward reference modes that use no data."""

import numpy as np

from fmridx.errors import InputError
from fmridx.threads import by_rows, parallel

ALIGNMENTS = ("procrustes", "sign", "none")


def check_alignment(alignment: str) -> None:
    if alignment not in ALIGNMENTS:
        raise InputError(f"The alignment {alignment!r} is unknown. Choose from {', '.join(ALIGNMENTS)}.")


def overlap(modes: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(mode, mode): [i, j] is the inner product of reference mode i and mode j; both are (mode, voxel)."""
    count, voxels = modes.shape
    with parallel() as threaded:
        parts = by_rows(threaded, lambda rows: reference[:count, rows] @ modes[:, rows].T, voxels, 4096)
    return np.sum(parts, axis=0)


def rotation(overlap: np.ndarray, d: int, alignment: str) -> np.ndarray:
    """The orthogonal (d, d) matrix R that brings `R @ modes[:d]` nearest to `reference[:d]`.

    `procrustes` allows any R, `sign` only flips, and `none` only the identity.
    """
    check_alignment(alignment)
    if alignment == "procrustes":
        with parallel():  # holds BLAS to one thread
            left, _, right = np.linalg.svd(overlap[:d, :d].astype(float))
            return (left @ right).astype(np.float32)
    flipped = (np.diag(overlap)[:d] < 0) & (alignment == "sign")
    return np.diag(np.where(flipped, -1, 1).astype(np.float32))
