"""A scan's LLE modes, and the reference modes that align them. Voxels are in the C order of the mask."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from fmridx.errors import InputError
from fmridx.features.lle.alignment import check_alignment, overlap, rotation
from fmridx.features.lle.eigensolver import bottom_modes
from fmridx.features.lle.grid import PaddedGrid
from fmridx.features.lle.product import TiledMatrix
from fmridx.features.lle.weights import alignment_matrix
from fmridx.limits import check_embedding
from fmridx.sources.reading.images import Grid, Image, as_image, open_scan, read_mask, volumes
from fmridx.threads import by_rows, parallel

if TYPE_CHECKING:
    from nibabel import Nifti1Image


def embed_lle(
    bold_img: Image,
    mask_img: Image | None = None,
    n_components: int = 60,
    radius: int = 2,
    regularization: float = 1e-3,
    alignment: str = "procrustes",
) -> "Nifti1Image":
    """Embed a 4D scan by modified LLE, as `n_components` orthonormal volumes that are zero outside the mask.

    Parameters
    ----------
    bold_img, mask_img : images or paths. Without a mask, every voxel is used.
    n_components : the number of spatial modes, up to the number of time points.
    radius : a voxel's neighbours are the cube of (2 radius + 1)³ - 1 voxels around it, cut by the mask.
    regularization : ξ as a share of each local Gram matrix's trace; 0 takes the pseudo-inverse.
    alignment : "procrustes" or "sign" makes scans with one mask comparable; "none" does not.
    """
    check_alignment(alignment)
    scan = open_scan(bold_img)
    mask = read_mask(mask_img, Grid.of(scan))
    _check_settings(mask, radius, n_components, scan.shape[3], regularization)
    if n_components > scan.shape[3]:
        raise InputError(f"n_components is {n_components}; lower it to the {scan.shape[3]} time points.")
    waveforms = np.array([volume[mask] for volume in volumes(scan)])
    reference = reference_modes(mask, radius, n_components)
    modes = lle_modes(waveforms, mask, reference, n_components, radius, regularization)
    turn = rotation(overlap(modes, reference), n_components, alignment)
    with parallel() as threaded:
        by_rows(threaded, lambda rows: np.copyto(modes[:, rows], turn @ modes[:, rows]), modes.shape[1])
    return as_image(modes, mask, scan.affine)


def reference_modes(mask: np.ndarray, radius: int, n_components: int) -> np.ndarray:
    """(mode, voxel): the bottom modes of the mask's graph Laplacian, bar the constant one."""
    _check_settings(mask, radius, n_components)
    grid, islands = _grid(mask, radius, n_components)
    with parallel() as threaded:
        laplacian = TiledMatrix(grid.laplacian(), radius, grid, threaded)
        return bottom_modes(laplacian, islands, _cosines(grid, n_components), n_components)


def lle_modes(
    waveforms: np.ndarray,
    mask: np.ndarray,
    reference: np.ndarray,
    n_components: int,
    radius: int,
    regularization: float,
) -> np.ndarray:
    """(n_components, voxel): Φ's bottom eigenvectors for waveforms (time, voxel), bar the constant one."""
    _check_settings(mask, radius, n_components, len(waveforms), regularization)
    grid, islands = _grid(mask, radius, n_components)
    _check_waveforms(waveforms, grid.size)
    with parallel() as threaded:
        phi = TiledMatrix(alignment_matrix(waveforms, grid, regularization, threaded), 2 * radius, grid, threaded)
        return bottom_modes(phi, islands, reference, n_components)


def _check_settings(
    mask: np.ndarray, radius: int, n_components: int, time_points: int = 0, regularization: float = 0
) -> None:
    for name, value in (("radius", radius), ("n_components", n_components)):
        if not isinstance(value, Integral) or value < 1:
            raise InputError(f"{name} is {value!r}; it must be a whole number from 1 up.")
    if not 0 <= regularization < np.inf:
        raise InputError(f"regularization is {regularization!r}; it must be 0 or more.")
    if not mask.any():
        raise InputError("The mask holds no voxel of the scan. Check that both are in the same space.")
    check_embedding(int(np.count_nonzero(mask)), radius, n_components, time_points)


def _check_waveforms(waveforms: np.ndarray, voxels: int) -> None:
    if waveforms.shape[1:] != (voxels,):
        raise InputError(f"The waveforms have shape {waveforms.shape}; the mask calls for (time, {voxels}).")
    spans = np.subtract(waveforms.max(axis=0), waveforms.min(axis=0), dtype=float)
    if broken := np.count_nonzero(~np.isfinite(spans)):
        raise InputError(f"{broken:,} voxels of the scan hold NaN or infinity. Leave them out of the mask.")
    if not spans.any():
        raise InputError("No voxel in the mask changes over time. Check the scan and the mask.")


def _grid(mask: np.ndarray, radius: int, n_components: int) -> tuple[PaddedGrid, np.ndarray]:
    """The grid and its islands, each of which has a constant mode that does not count."""
    grid = PaddedGrid(mask, radius)
    islands = grid.islands()
    if n_components > (available := grid.size - islands.max() - 1):
        raise InputError(
            f"n_components is {n_components}, but the mask's {grid.size:,} voxels have only {available} "
            "modes. Lower it, or use a larger mask."
        )
    return grid, islands


def _cosines(grid: PaddedGrid, count: int) -> np.ndarray:
    """(mode, voxel): the smoothest cosines of the mask's bounding box, as a first guess."""
    points = grid.points - grid.points.min(axis=0)
    sides = points.max(axis=0) + 1
    orders = np.argwhere(np.ones(np.minimum(sides, count + 1), bool))
    orders = orders[np.argsort(((orders / sides) ** 2).sum(axis=1), kind="stable")[1 : count + 1]]
    modes = np.full((len(orders), grid.size), (8 / grid.size) ** 0.5, np.float32)
    for axis, side in enumerate(sides):
        angles = np.outer(np.arange(orders[:, axis].max() + 1), np.arange(side) + 0.5) * np.pi / side
        waves = np.cos(angles).astype(np.float32)[:, points[:, axis]]
        for mode, order in zip(modes, orders[:, axis], strict=True):
            mode *= waves[order]
    return modes
