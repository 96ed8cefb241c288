"""Multiplying a half-stencil matrix by a block of vectors, which is the eigensolver's hot loop.

The rows of a small tile of voxels touch nearly the same columns, so they are stored as one dense strip,
and each row of the block is loaded once for all of them.
"""

from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fmridx.features.lle.grid import PaddedGrid, offsets_around, stencil_columns
from fmridx.jit import kernel
from fmridx.threads import Map, by_rows

SHAPE = (1, 2, 3)  # six rows of sums just fit in the registers of AVX2
TILE = SHAPE[0] * SHAPE[1] * SHAPE[2]
LANES = 16  # a block's width is a multiple of this
PIECE = 128  # tiles
AHEAD = 1024  # the strips outgrow every cache, so their entries are fetched this far ahead


class TiledMatrix:
    """A symmetric matrix over a grid's voxels, from a float32 half stencil of the given reach."""

    def __init__(self, stencil: np.ndarray, reach: int, grid: PaddedGrid, threaded: Map) -> None:
        self.size, self.threaded = grid.size, threaded
        corners = np.unique(grid.steps(grid.points // SHAPE * SHAPE))
        inner, outer = offsets_around(0, SHAPE), offsets_around(reach, SHAPE)
        offsets = outer[:, None] - inner
        columns, reached = stencil_columns(offsets, reach), np.abs(offsets).max(axis=2) <= reach
        steps = grid.steps(outer)
        self.rows = grid.numbers[corners[:, None] + grid.steps(inner)]
        self.counts = np.empty(len(corners), np.int64)
        self.sources = np.empty((len(corners), len(outer)), np.int32)
        self.strips = np.empty((len(corners), len(outer), TILE), np.float32)

        def fill(tiles: slice) -> None:
            around = grid.numbers[corners[tiles, None] + steps]
            _fill_strips(stencil, around, columns, reached, *self._arrays(tiles))

        by_rows(threaded, fill, len(corners), PIECE)

    def multiply(self, x: np.ndarray, out: np.ndarray, scale: float = 1, shift: float = 0, keep: float = 0) -> None:
        """out = scale (A - shift I) x + keep out for float32 blocks (voxel, vector)."""
        factors = np.array([scale, shift, keep], np.float32)
        by_rows(self.threaded, lambda tiles: _multiply(*self._arrays(tiles), x, out, factors), len(self.rows), PIECE)

    def _arrays(self, tiles: slice) -> tuple[np.ndarray, ...]:
        return self.rows[tiles], self.counts[tiles], self.sources[tiles], self.strips[tiles]


@kernel
def _fill_strips(
    stencil: np.ndarray,
    around: np.ndarray,
    columns: np.ndarray,
    reached: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    sources: np.ndarray,
    strips: np.ndarray,
) -> None:
    for tile in range(len(rows)):
        count = 0
        for place in range(around.shape[1]):
            source = around[tile, place]
            if source < 0:
                continue
            sources[tile, count] = source
            for k in range(TILE):
                row, column = rows[tile, k], columns[place, k]
                present = row >= 0 and reached[place, k]
                strips[tile, count, k] = stencil[min(row, source), abs(column)] if present else 0
            count += 1
        counts[tile] = count


@intrinsic
def _strip_product(_: Any, strip: Any, sources: Any, x: Any, first: Any, sums: Any) -> tuple:
    """sums (TILE, LANES) = stripᵀ @ x[sources, first : first + LANES], for C-ordered float32 arrays.

    It is written as portable LLVM vectors because numba would keep the sums in memory and not in registers.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        strip, sources, x, sums = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 1, 2, 4)
        )
        vector, index = ir.VectorType(ir.FloatType(), LANES), cgutils.intp_t
        declare = partial(cgutils.get_or_insert_function, builder.module)
        fused = declare(ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32")
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # read, into the nearest cache, data
        prefetch_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(hint.type for hint in hints)])
        prefetch = declare(prefetch_type, "llvm.prefetch.p0")
        lane_zero = ir.VectorType(cgutils.int32_t, LANES)(None)

        def vector_at(array: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())

        totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(TILE)]
        with cgutils.for_range(builder, sources.nitems) as loop:
            source = builder.sext(builder.load(builder.gep(sources.data, [loop.index])), index)
            offset = builder.add(builder.mul(source, builder.extract_value(x.shape, 1)), arguments[3])
            values = builder.load(vector_at(x, offset), align=4)
            entries = builder.gep(strip.data, [builder.mul(loop.index, index(TILE))])
            builder.call(prefetch, [builder.bitcast(builder.gep(entries, [index(AHEAD)]), cgutils.voidptr_t), *hints])
            for k, total in enumerate(totals):
                entry = builder.load(builder.gep(entries, [index(k)]))
                single = builder.insert_element(vector(None), entry, cgutils.int32_t(0))
                spread = builder.shuffle_vector(single, single, lane_zero)
                builder.store(builder.call(fused, [spread, values, builder.load(total)]), total)
        for k, total in enumerate(totals):
            builder.store(builder.load(total), vector_at(sums, index(k * LANES)), align=4)

    return types.void(strip, sources, x, types.intp, sums), generate


@kernel
def _multiply(
    rows: np.ndarray,
    counts: np.ndarray,
    sources: np.ndarray,
    strips: np.ndarray,
    x: np.ndarray,
    out: np.ndarray,
    factors: np.ndarray,
) -> None:
    scale, shift, keep = factors[0], factors[1], factors[2]
    sums = np.empty((TILE, LANES), np.float32)
    for tile in range(len(rows)):
        strip, around = strips[tile], sources[tile, : counts[tile]]
        for start in range(0, x.shape[1], LANES):
            _strip_product(strip, around, x, start, sums)  # type: ignore[call-arg]
            for k in range(TILE):
                row = rows[tile, k]
                if row >= 0:
                    for lane in range(LANES):
                        j = np.uint64(start + lane)
                        out[row, j] = scale * (sums[k, lane] - shift * x[row, j]) + keep * out[row, j]
