"""NIfTI images, read one volume at a time, and their grids."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError

from fmridx.errors import InputError
from fmridx.files import PathLike

SECONDS = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6, "unknown": 1.0}


@dataclass(frozen=True)
class Grid:
    shape: tuple[int, ...]
    rows: tuple[tuple[float, ...], ...]  # the affine, rounded so that equal grids compare equal

    @classmethod
    def of(cls, image: nib.Nifti1Image) -> "Grid":
        return cls(tuple(map(int, image.shape[:3])), tuple(map(tuple, (image.affine.round(4) + 0.0).tolist())))

    @property
    def affine(self) -> np.ndarray:
        return np.array(self.rows)

    @property
    def voxel_volume(self) -> float:
        return abs(float(np.linalg.det(self.affine)))

    def locate(self, voxels: np.ndarray, other: "Grid") -> np.ndarray:
        """Where the (n, 3) voxels of another grid lie on this one, as (3, n) fractional indices."""
        return nib.affines.apply_affine(np.linalg.solve(self.affine, other.affine), voxels).T.round(3)


def resample_nearest(volume: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """A mask or label image on another grid, with 0 outside its own."""
    if source == target:
        return volume
    indices = np.floor(source.locate(np.indices(target.shape).reshape(3, -1).T, target) + 0.5).astype(int)
    inside = ((indices >= 0) & (indices < np.array(source.shape)[:, None])).all(axis=0)
    resampled = np.zeros(len(inside), volume.dtype)
    resampled[inside] = volume[tuple(indices[:, inside])]
    return resampled.reshape(target.shape)


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, ImageFileError, HeaderDataError) as error:
        if not Path(path).exists():
            raise InputError(f"{path} does not exist. Correct the path.") from None
        cause = "may not be read by you" if isinstance(error, PermissionError) else "is cut short or is no NIfTI image"
        raise InputError(f"{path} {cause}. Check it, or copy it again.") from None


def _open(path: PathLike) -> nib.Nifti1Image:
    with _reading(path):
        image = nib.load(path)
    if not isinstance(image, nib.Nifti1Image) or image.get_data_dtype().kind not in "fiu":
        raise InputError(f"{path} is not a volume of numbers in one NIfTI file. Convert it to .nii or .nii.gz.")
    if not np.isfinite(image.affine).all() or np.linalg.det(image.affine) == 0:
        raise InputError(f"{path} has no usable affine. Mend its header.")
    return image


def open_scan(path: PathLike) -> nib.Nifti1Image:
    image = _open(path)
    if image.ndim != 4 or image.shape[3] == 1:
        dimensions = 3 if image.shape[3:] == (1,) else image.ndim
        shape = " x ".join(map(str, image.shape))
        raise InputError(f"{path} is a {dimensions}D image ({shape}). Give the 4D scan, with one volume a time point.")
    return image


def read_volume(path: PathLike) -> tuple[np.ndarray, Grid]:
    """A mask or label image."""
    image = _open(path)
    if image.ndim < 3 or np.prod(image.shape[3:]) > 1:
        raise InputError(f"{path} has shape {image.shape}. A mask or an atlas must be one 3D volume.")
    (volume,) = volumes(image)
    return volume, Grid.of(image)


def volumes(image: nib.Nifti1Image) -> Iterator[np.ndarray]:
    """Each volume in turn as float32, with 0 for values that are not finite."""
    path, stored = str(image.get_filename()), image.dataobj
    assert isinstance(stored, nib.arrayproxy.ArrayProxy)
    shape = image.shape[:3]
    size = int(np.prod(shape)) * stored.dtype.itemsize
    with _reading(path), ImageOpener(path) as stream:
        stream.seek(stored.offset)
        for _ in range(int(np.prod(image.shape[3:]))):
            if len(content := stream.read(size)) < size:
                raise EOFError
            volume = np.frombuffer(content, stored.dtype).astype(np.float32).reshape(shape, order="F")
            volume *= stored.slope
            volume += stored.inter
            volume[~np.isfinite(volume)] = 0
            yield volume
        stream.read()  # gzip checks its checksum only at the end


def header_tr(image: nib.Nifti1Image) -> float | None:
    """The repetition time in seconds, unless the header's is a placeholder or implausible."""
    step, unit = float(image.header.get_zooms()[3]), image.header.get_xyzt_units()[1]
    seconds = round(step * SECONDS.get(unit, 0), 6)
    return seconds if 0.01 <= seconds <= 30 and (step, unit) != (1, "unknown") else None
