"""One pass over a 4D scan, which finds its brain and boils it down to a few signals."""

from dataclasses import dataclass
from itertools import islice

import nibabel as nib
import numpy as np

from fmridx.cohort.masks import find_brain
from fmridx.errors import InputError
from fmridx.sources.listing import Run
from fmridx.sources.reading.images import Grid, read_mask, volumes, zero_missing

MOST_HOLES = 0.1  # the share of the brain that may be left out because some volume lacks its value


@dataclass(frozen=True)
class Survey:
    varying: np.ndarray  # the voxels in the run's mask that change over time, and have a value throughout
    brain: np.ndarray
    holes: bool  # whether voxels in the mask are NaN or infinite in some volumes but not in all
    # Each is (time, n). Turning or flipping the scan only reorders their columns.
    blocks: np.ndarray  # sums over a coarse division of the grid
    lattice: np.ndarray  # single voxels, spread over the middle of the grid
    regions: np.ndarray  # sums over the atlas's regions


def survey(run: Run, image: nib.Nifti1Image, atlas: np.ndarray | None = None, most: int | None = None) -> Survey:
    """`atlas` numbers each voxel's region on the scan's grid, from 1, and is 0 elsewhere. `most` limits the volumes."""
    grid, length = Grid.of(image), min(image.shape[3], most or image.shape[3])
    atlas = np.zeros(grid.shape, np.int8) if atlas is None else atlas
    inside = read_mask(run.mask, grid)
    in_atlas = np.flatnonzero((inside & (atlas > 0)).ravel("F"))
    region_of = atlas.ravel("F")[in_atlas]
    points = np.ix_(*map(_lattice, grid.shape))
    total, spread, gaps = (np.zeros(grid.shape, kind, order="F") for kind in (float, np.float32, np.int32))
    blocks, lattice, regions, lacking = [], [], [], []
    for time, volume in enumerate(islice(volumes(image), most)):
        missing = ~np.isfinite(volume)
        lacking.append(np.count_nonzero(missing))
        if lacking[-1]:
            gaps += missing
            zero_missing(volume)
        if time == 0:
            first = volume
        total += volume
        spread += np.abs(volume - first)
        blocks.append(_block_sums(volume))
        lattice.append(volume[points].ravel())
        regions.append(np.bincount(region_of, volume.ravel("F")[in_atlas]))
    varying = (spread > 0) & inside
    if not varying.any():
        raise InputError(f"{run.path} has no voxel that varies over time inside its mask. Check the scan and the mask.")
    brain = varying if run.mask else find_brain(total / length, spread / length, varying)
    holes = varying & (gaps > 0)
    if (share := holes[brain].mean()) > MOST_HOLES:
        raise InputError(
            f"{run.path}: {share:.0%} of the brain is NaN or infinite at some time, most of all in volume "
            f"{np.argmax(lacking) + 1}. Restore the values, or cut such volumes from the run and its confounds."
        )
    signals = (np.array(rows, float) for rows in (blocks, lattice, regions))
    return Survey(varying & ~holes, brain & ~holes, bool(holes.any()), *signals)


def _lattice(size: int) -> np.ndarray:
    """Up to eight indices in the middle of an axis, the same from either end."""
    half = np.linspace(size // 5, (size - 1) // 2, 4).astype(int)
    return np.union1d(half, size - 1 - half)


def _block_sums(volume: np.ndarray) -> np.ndarray:
    """Each axis is cut into up to five slabs, the same from either end."""
    for axis, size in reversed(list(enumerate(volume.shape))):
        cuts = np.array([size // 5, 2 * size // 5])
        slabs = np.split(volume, np.union1d(cuts, size - cuts), axis)
        volume = np.stack([slab.sum(axis, dtype=float) for slab in slabs], axis)
    return volume.ravel()
