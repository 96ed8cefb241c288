"""Between NIfTI images and the (row, voxel) arrays of the embedding."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import SpatialImage
from scipy import ndimage

from fmridx.errors import InputError

Image = SpatialImage | str | os.PathLike


def load_scan(image: Image) -> SpatialImage:
    scan = _load(image)
    if len(scan.shape) != 4:
        raise InputError(f"{_name(scan, 'scan')} has shape {scan.shape}. Give a 4D scan.")
    return scan


def load_mask(image: Image | None, scan: SpatialImage) -> np.ndarray:
    """The mask as booleans on the scan's grid, by nearest neighbour through both affines."""
    if image is None:
        return np.ones(scan.shape[:3], bool)
    mask = _load(image)
    if mask.shape[3:] not in ((), (1,)) or len(mask.shape) < 3:
        raise InputError(f"{_name(mask, 'mask')} has shape {mask.shape}. Give a 3D mask.")
    inside = np.nan_to_num(_values(mask)).reshape(mask.shape[:3]) != 0
    scan_to_mask = np.linalg.solve(mask.affine, scan.affine)
    return ndimage.affine_transform(
        inside, scan_to_mask[:3], output_shape=scan.shape[:3], order=0, mode="grid-constant"
    )


def masked_waveforms(scan: SpatialImage, mask: np.ndarray) -> np.ndarray:
    """(time, voxel)."""
    return _values(scan)[mask].T


def modes_image(modes: np.ndarray, mask: np.ndarray, scan: SpatialImage) -> nib.Nifti1Image:
    """Modes (mode, voxel) as a 4D image on the scan's grid."""
    volumes = np.zeros((*mask.shape, len(modes)), np.float32)
    volumes[mask] = modes.T
    return nib.Nifti1Image(volumes, scan.affine)


def _name(image: SpatialImage, role: str) -> str:
    return image.get_filename() or f"The {role}"


@contextmanager
def _reading(name: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ImageFileError, zlib.error) as error:
        raise InputError(f"{name} cannot be read ({error}). Give a whole NIfTI file.") from error


def _load(image: Image) -> SpatialImage:
    with _reading(image):
        loaded = nib.load(image) if isinstance(image, str | os.PathLike) else image
    if not isinstance(loaded, SpatialImage) or loaded.affine is None:
        raise InputError(f"Got a {type(loaded).__name__} without an affine. Give a NIfTI image or its path.")
    return loaded


def _values(image: SpatialImage) -> np.ndarray:
    with _reading(_name(image, "image")):
        return np.asarray(image.dataobj)
