"""One brain mask and grid for a cohort, made without labels."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np

from fmridx.errors import InputError
from fmridx.files import digest, whole
from fmridx.sources.reading.images import Grid, read_volume, resample_nearest

SHARED_BY = 0.9  # the share of runs in whose brain a voxel must lie
BRIGHT = 0.2  # of the 98th percentile of the mean image


@dataclass(frozen=True)
class Brain:
    bits: bytes  # packed, so that a thousand take little memory
    grid: Grid

    @classmethod
    def pack(cls, voxels: np.ndarray, grid: Grid) -> "Brain":
        return cls(np.packbits(voxels).tobytes(), grid)

    @property
    def voxels(self) -> np.ndarray:
        flat = np.unpackbits(np.frombuffer(self.bits, np.uint8), count=int(np.prod(self.grid.shape)))
        return flat.reshape(self.grid.shape).astype(bool)

    def on(self, grid: Grid) -> np.ndarray:
        return resample_nearest(self.voxels, self.grid, grid)

    def save(self, folder: Path) -> str:
        """Write the mask under a name that its voxels and affine decide, and return that name."""
        name = digest([hashlib.sha256(self.bits).hexdigest(), self.grid.shape, self.grid.rows])
        if not (path := folder / f"{name}.nii.gz").exists():
            with whole(path) as partial:
                nib.save(nib.Nifti1Image(self.voxels.astype(np.uint8), self.grid.affine), partial)
        return name


def find_brain(mean: np.ndarray, spread: np.ndarray, varying: np.ndarray) -> np.ndarray:
    """The voxels that vary, less the dark background if the scan still has its mean intensity."""
    top = np.percentile(mean[varying], 98)
    return varying & (mean > BRIGHT * top) if top > 10 * np.median(spread[varying]) else varying


def fixed_mask(path: str) -> Brain:
    values, grid = read_volume(Path(path).expanduser())
    if not (values > 0).any():
        raise InputError(f"The mask {path} is empty. Give one with 1 inside the brain and 0 outside.")
    return Brain.pack(values > 0, grid)


def common_mask(brains: list[Brain], shared_by: float = SHARED_BY) -> Brain:
    """The voxels that most brains share, on the commonest grid."""
    grid = Counter(brain.grid for brain in brains).most_common(1)[0][0]
    count = np.zeros(grid.shape, np.int32)
    for brain in brains:
        count += brain.on(grid)
    return Brain.pack(count / len(brains) >= shared_by, grid)
