"""Inner products of nearby waveforms. Neighbourhoods overlap, so each is computed once for all of them."""

import numpy as np

from fmridx.features.lle.grid import PaddedGrid
from fmridx.jit import kernel
from fmridx.threads import Map, by_rows

PADDING = 32  # rows are padded with zeros to whole SIMD loops


def inner_products(waveforms: np.ndarray, grid: PaddedGrid, threaded: Map) -> np.ndarray:
    """A half stencil of xᵢ·xⱼ between centred waveforms, for all voxels that may share a neighbourhood."""
    times = len(waveforms)
    centred = np.zeros((grid.size, -(-times // PADDING) * PADDING))
    steps = grid.half_steps(2 * grid.radius)
    products = np.zeros((grid.size, len(steps)))

    def centre(rows: slice) -> None:
        block = centred[rows, :times]
        block[:] = waveforms[:, rows].T
        block -= block[:, :1].copy()  # makes a constant waveform exactly zero
        block -= block.mean(axis=1, keepdims=True)

    def multiply(rows: slice) -> None:
        _fill_products(centred, grid.numbers, grid.cells[rows], steps, products[rows])

    by_rows(threaded, centre, grid.size, 512)
    by_rows(threaded, multiply, grid.size, 512)
    return products


@kernel
def _fill_products(
    centred: np.ndarray, numbers: np.ndarray, cells: np.ndarray, steps: np.ndarray, products: np.ndarray
) -> None:
    for row in range(len(cells)):
        i = numbers[cells[row]]
        for column in range(len(steps)):
            j = numbers[cells[row] + steps[column]]
            if j >= 0:
                total = 0.0
                for t in range(centred.shape[1]):
                    total += centred[i, t] * centred[j, t]
                products[row, column] = total
