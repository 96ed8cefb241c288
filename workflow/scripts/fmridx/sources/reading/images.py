"""NIfTI images, read one volume at a time, and their grids."""

import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import FileBasedImage, ImageFileError
from nibabel.openers import ImageOpener
from nibabel.spatialimages import HeaderDataError

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.limits import check_image

Image = nib.Nifti1Image | PathLike
TIME_BITS, UNSTATED = 0b111000, 0  # of the header's `xyzt_units`
SECONDS = {UNSTATED: 1.0, 8: 1.0, 16: 1e-3, 24: 1e-6}  # by those bits
DEFLATION = 1032  # the most by which gzip can shrink a file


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
    resampled = np.zeros(target.shape, volume.dtype)
    plane = np.indices((1, *target.shape[1:])).reshape(3, -1).T
    for x, values in enumerate(resampled):  # a plane at a time, since a fine grid's indices take gigabytes
        indices = np.floor(source.locate(np.add(plane, [x, 0, 0]), target) + 0.5).astype(int)
        inside = ((indices >= 0) & (indices < np.array(source.shape)[:, None])).all(axis=0)
        values.flat[inside] = volume[tuple(indices[:, inside])]
    return resampled


@contextmanager
def _reading(path: PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, ImageFileError, HeaderDataError) as error:
        if not Path(path).exists():
            raise InputError(f"{path} does not exist. Correct the path.") from None
        cause = "may not be read by you" if isinstance(error, PermissionError) else "is cut short or is no NIfTI image"
        raise InputError(f"{path} {cause}. Check it, or copy it again.") from None


def _name(image: Image) -> PathLike:
    return image if isinstance(image, PathLike) else "The image"


def _open(source: Image) -> nib.Nifti1Image:
    path = _name(source)
    with _reading(path):
        image = _load(source) if isinstance(source, PathLike) else source
    if not isinstance(image, nib.Nifti1Image) or image.get_data_dtype().kind not in "fiu":
        raise InputError(f"{path} is not a volume of numbers in one NIfTI file. Convert it to .nii or .nii.gz.")
    if image.affine is None or not np.isfinite(image.affine).all() or np.linalg.det(image.affine) == 0:
        raise InputError(f"{path} has no usable affine. Mend its header.")
    check_image(str(path), image.shape)
    return image


def _load(path: PathLike) -> FileBasedImage:
    """Only the header is read, and nothing is allocated on the word of one that claims more than the file holds."""
    try:
        image = nib.load(path)
    except (ValueError, KeyError, OverflowError) as error:
        raise HeaderDataError from error
    if isinstance(image, nib.Nifti1Image) and isinstance(image.dataobj, nib.arrayproxy.ArrayProxy):
        room = Path(path).stat().st_size * {".nii": 1, ".gz": DEFLATION}.get(Path(path).suffix.lower(), math.inf)
        claimed = image.dataobj.offset + math.prod(image.shape) * image.get_data_dtype().itemsize
        if min(image.shape, default=0) < 1 or claimed > room:
            raise InputError(
                f"{path} is cut short or damaged: it cannot hold the {' x '.join(map(str, image.shape))} values "
                "that its header claims. Copy it again."
            )
    return image


def open_scan(source: Image) -> nib.Nifti1Image:
    image, path = _open(source), _name(source)
    if image.ndim != 4 or image.shape[3] == 1:
        dimensions = 3 if image.shape[3:] == (1,) else image.ndim
        shape = " x ".join(map(str, image.shape))
        raise InputError(f"{path} is a {dimensions}D image ({shape}). Give the 4D scan, with one volume a time point.")
    return image


def read_volume(source: Image) -> tuple[np.ndarray, Grid]:
    """A mask or label image."""
    image, path = _open(source), _name(source)
    if image.ndim < 3 or np.prod(image.shape[3:]) > 1:
        raise InputError(f"{path} has shape {image.shape}. A mask or an atlas must be one 3D volume.")
    (volume,) = volumes(image)
    return zero_missing(volume), Grid.of(image)


def read_mask(source: Image | None, grid: Grid) -> np.ndarray:
    """Which voxels of a grid are above 0 in the mask; all of them if there is none."""
    if source is None:
        return np.ones(grid.shape, bool)
    mask, own = read_volume(source)
    return resample_nearest(mask > 0, own, grid)


def as_image(maps: np.ndarray, mask: np.ndarray, affine: np.ndarray) -> nib.Nifti1Image:
    """(map, voxel) values as a 4D image that is 0 outside the boolean mask."""
    values = np.zeros((*mask.shape, len(maps)), np.float32)
    values[mask] = maps.T
    return nib.Nifti1Image(values, affine)


def zero_missing(volume: np.ndarray) -> np.ndarray:
    return np.nan_to_num(volume, copy=False, posinf=0, neginf=0)


def volumes(image: nib.Nifti1Image) -> Iterator[np.ndarray]:
    """Each volume in turn as float32."""
    path, stored = str(image.get_filename()), image.dataobj
    shape = image.shape[:3]
    if not isinstance(stored, nib.arrayproxy.ArrayProxy):  # the image is in memory
        yield from (volume.astype(np.float32) for volume in np.moveaxis(np.reshape(stored, (*shape, -1)), 3, 0))
        return
    size = int(np.prod(shape)) * stored.dtype.itemsize
    with _reading(path), ImageOpener(path) as stream:
        stream.seek(stored.offset)
        for _ in range(int(np.prod(image.shape[3:]))):
            if len(content := stream.read(size)) < size:
                raise EOFError
            with np.errstate(over="ignore", invalid="ignore"):  # callers deal with NaN and infinity
                volume = np.frombuffer(content, stored.dtype).astype(np.float32).reshape(shape, order="F")
                volume *= stored.slope
                volume += stored.inter
            yield volume
        stream.read()  # gzip checks its checksum only at the end


def header_tr(image: nib.Nifti1Image) -> float | None:
    """The repetition time in seconds, unless the header's is a placeholder or implausible."""
    step, unit = float(image.header.get_zooms()[3]), int(image.header["xyzt_units"]) & TIME_BITS
    seconds = round(step * SECONDS.get(unit, 0), 6)
    return seconds if 0.01 <= seconds <= 30 and (step, unit) != (1, UNSTATED) else None
