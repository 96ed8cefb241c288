"""A mask's voxels and their cubic neighbourhoods.

A symmetric matrix over voxels is kept as a *half stencil*: row `i` holds the entries for the later half of
the cube around voxel `i`, in C order, so column 0 is the diagonal.
"""

import numpy as np
from scipy import ndimage


def offsets_around(reach: int, core: tuple[int, int, int] = (1, 1, 1)) -> np.ndarray:
    """(point, 3): the offsets within `reach` of a block of voxels, from its first corner, in C order."""
    return np.argwhere(np.ones(np.add(core, 2 * reach))) - reach


def stencil_columns(offsets: np.ndarray, reach: int) -> np.ndarray:
    """The half-stencil column of each offset (..., 3). It is negative in the earlier half, and linear."""
    side = 2 * reach + 1
    return offsets @ np.array([side * side, side, 1])


class PaddedGrid:
    """The mask in a flat, padded box, where a step from a voxel's cell leads to a neighbour's number."""

    def __init__(self, mask: np.ndarray, radius: int) -> None:
        self.radius = radius
        self.box = np.pad(mask, 2 * radius + 2)  # two radii, and the overhang of the product's 3-voxel tiles
        self.cells = np.flatnonzero(self.box)
        self.size = len(self.cells)
        self.points = np.column_stack(np.unravel_index(self.cells, self.box.shape))
        self.numbers = np.full(self.box.size, -1, np.int32)  # -1 outside the mask
        self.numbers[self.cells] = np.arange(self.size)

    def steps(self, offsets: np.ndarray) -> np.ndarray:
        """Offsets (..., 3) as distances between cells."""
        _, rows, columns = self.box.shape
        return offsets @ np.array([rows * columns, columns, 1])

    def half_steps(self, reach: int) -> np.ndarray:
        """The step that each column of a half stencil stands for."""
        steps = self.steps(offsets_around(reach))
        return steps[len(steps) // 2 :]

    def islands(self) -> np.ndarray:
        """(voxel,) labels from 0. Two voxels share one if a chain of neighbours joins them."""
        grown = ndimage.maximum_filter(self.box, self.radius)
        return ndimage.label(grown, np.ones((3, 3, 3)))[0].ravel()[self.cells] - 1

    def laplacian(self) -> np.ndarray:
        """The neighbour graph's Laplacian, as a half stencil that reaches one radius."""
        steps = self.half_steps(self.radius)
        inside = self.numbers >= 0
        stencil = np.zeros((len(steps), self.size), np.float32)
        for column, step in enumerate(steps[1:], 1):
            stencil[column] -= inside[self.cells + step]
            stencil[0] += inside[self.cells - step] - stencil[column]
        return np.ascontiguousarray(stencil.T)

    def rounds(self) -> list[list[np.ndarray]]:
        """The voxels as four rounds of pillars. No two pillars of a round share a neighbour."""
        x, y = (self.points[:, :2] // (2 * self.radius)).T
        pillar = x * self.box.shape[1] + y
        order = np.argsort(pillar, kind="stable")
        rounds: list[list[np.ndarray]] = [[], [], [], []]
        for voxels in np.split(order, np.flatnonzero(np.diff(pillar[order])) + 1):
            rounds[x[voxels[0]] % 2 * 2 + y[voxels[0]] % 2].append(voxels)
        return rounds
