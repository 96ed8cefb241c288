"""The alignment matrix Φ of modified LLE (Zhang and Wang 2006), with each voxel's cube as its neighbours.

Only the top eigenvectors of a local Gram matrix G are needed, since the `s` bottom ones span the rest.
One Lanczos run from the vector of ones gives both them and the weights `(G + ξI)⁻¹ 1`.
"""

from functools import partial

import numpy as np

from fmridx.features.lle.grid import PaddedGrid, offsets_around, stencil_columns
from fmridx.features.lle.inner_products import inner_products
from fmridx.jit import kernel
from fmridx.threads import Map, progress

PADDING = 32  # rows are padded with zeros to whole SIMD loops
SKEW = 8  # and G's by this much more, so that a column does not fall in one cache set
NEGLIGIBLE = 1e-10  # a share of trace(G) that counts as zero
TOLERANCE = 1e-4  # on Lanczos residuals
FIRST_CHECK = 6  # Lanczos steps before a result is trusted
CUTS = 8  # of an interval that holds an eigenvalue; one SIMD loop tests them all


def alignment_matrix(waveforms: np.ndarray, grid: PaddedGrid, regularization: float, threaded: Map) -> np.ndarray:
    """Φ = Σ Ŵᵢ Ŵᵢᵀ for waveforms (time, voxel), as a half stencil that reaches two radii."""
    offsets = offsets_around(grid.radius)
    products = inner_products(waveforms, grid, threaded)
    layout = (grid.numbers, grid.cells, grid.steps(offsets), stencil_columns(offsets, 2 * grid.radius))
    ratios = np.full(grid.size, np.nan)
    phi = np.zeros(products.shape, np.float32)
    rounds = grid.rounds()
    with progress(None, "Local weights", 2 * grid.size) as bar:

        def sweep(work: partial[None]) -> None:
            for pillars in rounds:
                for voxels, _ in zip(pillars, threaded(work, pillars), strict=True):
                    bar.update(len(voxels))

        sweep(partial(_measure_ratios, products, layout, ratios))
        known = np.sort(ratios[~np.isnan(ratios)])
        eta = max(known[(len(known) - 1) // 2] if len(known) else 0.0, NEGLIGIBLE)
        sweep(partial(_add_blocks, products, layout, ratios, eta, float(regularization), phi))
    return phi


@kernel
def _empty(rows: int, columns: int) -> np.ndarray:
    """A matrix that starts on a cache line, so that no SIMD load straddles two."""
    memory = np.empty(rows * columns + 8)
    skip = -np.int64(memory.ctypes.data // 8) % 8
    return memory[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@kernel
def _scale(target: np.ndarray, factor: float) -> None:
    for k in range(len(target)):
        target[k] *= factor


@kernel
def _multiply(rows: np.ndarray, x: np.ndarray, out: np.ndarray, upwards: bool) -> None:
    """out = rows @ x, four rows at a time so that x is loaded less often. Indices stop at the last row."""
    last = len(rows) - 1
    for done in range(0, len(rows), 4):
        a = last // 4 * 4 - done if upwards else done
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        first = second = third = fourth = 0.0
        for k in range(len(x)):
            first += rows[a, k] * x[k]
            second += rows[b, k] * x[k]
            third += rows[c, k] * x[k]
            fourth += rows[d, k] * x[k]
        out[a], out[b], out[c], out[d] = first, second, third, fourth


@kernel
def _neighbourhood(layout: tuple, voxel: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of a voxel's K neighbours, and their stencil columns as seen from it."""
    numbers, cells, steps, columns = layout
    found = np.empty((2, len(steps)), np.int64)
    count = 0
    for k in range(len(steps)):
        number = numbers[cells[voxel] + steps[k]]
        if number >= 0 and number != voxel:
            found[0, count], found[1, count] = number, columns[k]
            count += 1
    return found[0, :count], found[1, :count]


@kernel
def _local_gram(products: np.ndarray, voxel: int, neighbours: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """G[a, b] = (xₐ - x)·(x_b - x), scaled to trace 1; no rows if the neighbours all equal the centre."""
    count = len(neighbours)
    gram = _empty(count, -(-count // PADDING) * PADDING + SKEW)
    shifts = np.empty(count)
    trace = 0.0
    for a in range(count):
        shared = products[voxel if columns[a] > 0 else neighbours[a], abs(columns[a])]
        shifts[a] = products[voxel, 0] / 2 - shared
        trace += products[neighbours[a], 0] + 2 * shifts[a]
    if trace <= NEGLIGIBLE * products[voxel, 0]:
        return gram[:0]
    for a in range(count):
        row, column, shift = products[neighbours[a]], columns[a], shifts[a]
        for b in range(np.uint64(a), np.uint64(count)):
            gram[a, b] = gram[b, a] = (row[np.uint64(columns[b] - column)] + shift + shifts[b]) / trace
        for b in range(count, gram.shape[1]):
            gram[a, b] = 0.0
    return gram


@kernel
def _orthogonalise(vector: np.ndarray, basis: np.ndarray) -> float:
    """Remove the vector's part in the span of orthonormal rows, and return the length that remains."""
    for k in range(len(basis) - 1, -1, -1):
        along = 0.0
        for a in range(len(vector)):
            along += basis[k, a] * vector[a]
        for a in range(len(vector)):
            vector[a] -= along * basis[k, a]
    return np.sqrt(_dot(vector, vector))


@kernel
def _lanczos_step(gram: np.ndarray, basis: np.ndarray, bands: np.ndarray, k: int) -> None:
    """Fill row `k + 1` of the Krylov basis, and column `k` of its tridiagonal's two bands."""
    count, width = len(gram), gram.shape[1] - SKEW
    current, following = basis[k], basis[k + 1]
    for a in range(width):
        following[a] = 0.0
        if k == 0:
            current[a] = (a < count) / np.sqrt(count)
    _multiply(gram, current, following, k % 2 == 0)  # starts on the rows that are still in the cache
    bands[0, k] = _dot(following, current)
    _add(following, -bands[0, k], current)
    bands[1, k] = length = _orthogonalise(following, basis[: k + 1])
    if length < NEGLIGIBLE:  # the space is closed under G: go on in a fresh direction
        for a in range(count):
            following[a] = np.sin((a + 1.0) * (a + k + 1.0))
        bands[1, k], length = 0.0, _orthogonalise(following, basis[: k + 1])
    _scale(following, 1 / length)


@kernel
def _ritz_value(bands: np.ndarray, size: int, rank: int) -> float:
    """The tridiagonal's eigenvalue of that rank from the top, by bisection with several cuts at once.

    As many eigenvalues lie above a cut as T - cut I has positive pivots.
    """
    low, span = -NEGLIGIBLE, 1 + 2 * NEGLIGIBLE
    carry, above = np.empty(CUTS), np.empty(CUTS)
    while span > 1e-13:
        span /= CUTS + 1
        for cut in range(CUTS):
            carry[cut] = above[cut] = 0.0
        for k in range(size):
            diagonal, square = bands[0, k] - low, bands[1, k] ** 2
            for cut in range(CUTS):
                pivot = (diagonal - (cut + 1) * span - carry[cut]) or 1e-100
                above[cut] += pivot > 0
                carry[cut] = square / pivot
        for cut in range(CUTS):
            low += span * (above[cut] > rank)
    return low + span / 2


@kernel
def _ritz_pair(bands: np.ndarray, size: int, rank: int, vector: np.ndarray) -> float:
    """The tridiagonal's eigenvalue of that rank from the top; its eigenvector into `vector`."""
    value, carry = _ritz_value(bands, size, rank), 0.0
    down, up = np.empty(size), np.empty(size)  # pivots of T - value I, from each end
    for k in range(size):
        down[k] = (bands[0, k] - value - carry) or 1e-100
        carry = bands[1, k] ** 2 / down[k]
    twist, least, carry = 0, np.inf, 0.0
    for k in range(size - 1, -1, -1):
        up[k] = (bands[0, k] - value - carry) or 1e-100
        if abs(down[k] - carry) < least:
            twist, least = k, abs(down[k] - carry)
        carry = bands[1, k - 1] ** 2 / up[k]
    vector[twist] = 1.0
    for k in range(twist - 1, -1, -1):
        vector[k] = -bands[1, k] * vector[k + 1] / down[k]
    for k in range(twist + 1, size):
        vector[k] = -bands[1, k - 1] * vector[k - 1] / up[k]
    _scale(vector[:size], 1 / np.sqrt(_dot(vector[:size], vector[:size])))
    return value


@kernel
def _measure_ratios(products: np.ndarray, layout: tuple, ratios: np.ndarray, voxels: np.ndarray) -> None:
    """ρ = (λ₂ + … + λ_K) / λ₁ for each voxel whose G is not zero."""
    for voxel in voxels:
        neighbours, columns = _neighbourhood(layout, voxel)
        gram = _local_gram(products, voxel, neighbours, columns)
        count, width = len(gram), gram.shape[1] - SKEW
        basis, bands, ritz = _empty(count + 1, width), np.empty((2, count)), np.empty(count)
        for size in range(1, count + 1):
            _lanczos_step(gram, basis, bands, size - 1)
            if size == count or size % FIRST_CHECK == 0:
                top = _ritz_pair(bands, size, np.int64(0), ritz)
                ratios[voxel] = (1 - top) / top
                if abs(bands[1, size - 1] * ritz[size - 1]) < TOLERANCE * top:
                    break


@kernel
def _solve_by_lanczos(gram: np.ndarray, ridge: float, basis: np.ndarray, bands: np.ndarray, weights: np.ndarray) -> int:
    """Add a multiple of (G + ridge I)⁻¹ 1 to `weights`, as conjugate gradients do; return the steps taken."""
    direction = np.zeros(len(weights))
    pivot, residual, link = 1.0, 1.0, 0.0
    for k in range(len(gram)):
        _lanczos_step(gram, basis, bands, k)
        pivot = bands[0, k] + ridge - link * link / pivot
        for a in range(len(weights)):
            direction[a] = (basis[k, a] - link * direction[a]) / pivot
        _add(weights, residual, direction)
        link = bands[1, k]
        residual *= -link / pivot
        if abs(residual) < TOLERANCE and k + 1 >= FIRST_CHECK:
            return k + 1
    return len(gram)


@kernel
def _pivoted_cholesky(gram: np.ndarray) -> np.ndarray:
    """F (rank, K) with G = FᵀF, leaving out pivots that are negligible."""
    count, width = len(gram), gram.shape[1] - SKEW
    factor, row, remaining = _empty(count + 3, width), _empty(1, width)[0], np.empty(count)
    factor.fill(0)
    for a in range(count):
        remaining[a] = gram[a, a]
    for rank in range(count):
        pivot, largest = 0, 0.0
        for a in range(count):
            if remaining[a] > largest:
                pivot, largest = a, remaining[a]
        if largest < NEGLIGIBLE:
            return factor[:rank]
        for a in range(width):
            row[a] = gram[pivot, a]
        for k in range(0, rank, 4):  # four rows at a time; those from `rank` on are zero
            p, q, r, s = factor[k, pivot], factor[k + 1, pivot], factor[k + 2, pivot], factor[k + 3, pivot]
            for a in range(width):
                row[a] -= p * factor[k, a] + q * factor[k + 1, a] + r * factor[k + 2, a] + s * factor[k + 3, a]
        _add(factor[rank], 1 / np.sqrt(largest), row)
        for a in range(count):
            remaining[a] -= factor[rank, a] ** 2
    return factor[:count]


@kernel
def _solve_by_pseudo_inverse(gram: np.ndarray, weights: np.ndarray) -> None:
    """Add G⁺ 1 to `weights`. With G = FᵀF and FFᵀ = LLᵀ, G⁺ = Fᵀ (LLᵀ)⁻² F."""
    factor = _pivoted_cholesky(gram)
    rank = len(factor)
    lower, solution = np.empty((rank, rank)), np.zeros(rank)
    for k in range(rank):
        _multiply(factor[: k + 1], factor[k], lower[k], k % 2 == 0)
        _solve_lower(lower[:k], lower[k])
        lower[k, k] = np.sqrt(lower[k, k] - _dot(lower[k, :k], lower[k, :k]))
        for a in range(len(gram)):
            solution[k] += factor[k, a]
    for _ in range(2):
        _solve_lower(lower, solution)
        for k in range(rank - 1, -1, -1):
            solution[k] /= lower[k, k]
            _add(solution[:k], -solution[k], lower[k, :k])
    for k in range(rank):
        _add(weights, solution[k], factor[k])


@kernel
def _solve_lower(lower: np.ndarray, x: np.ndarray) -> None:
    """x = L⁻¹ x, for as many entries as the lower triangle L has rows."""
    for k in range(len(lower)):
        total = x[k]
        for j in range(k):
            total -= lower[k, j] * x[j]
        x[k] = total / lower[k, k]


@kernel
def _top_vectors(
    gram: np.ndarray, basis: np.ndarray, bands: np.ndarray, size: int, eta: float, most: int
) -> np.ndarray:
    """(K - s, K): the fewest top eigenvectors that leave a ratio of eigenvalues below η, up to `most`.

    The Lanczos run of `size` steps goes on until each of them has converged.
    """
    count, width = len(gram), gram.shape[1] - SKEW
    top, ritz = np.empty((most, width)), np.empty(count)
    found, head = 0, 0.0
    while found < most and 1 - head >= eta * head:
        if found < size:
            value = _ritz_pair(bands, size, found, ritz)
            if size == count or abs(bands[1, size - 1] * ritz[size - 1]) < TOLERANCE * value:
                for a in range(width):
                    top[found, a] = 0.0
                for k in range(size):
                    _add(top[found], ritz[k], basis[k])
                length = _orthogonalise(top[found], top[:found])
                if length < 0.5:  # an exactly repeated eigenvalue, whose vectors have no order
                    break
                _scale(top[found], 1 / length)
                found, head = found + 1, head + value
                continue
        for _ in range(min(FIRST_CHECK, count - size)):
            _lanczos_step(gram, basis, bands, size)
            size += 1
    return top[:found]


@kernel
def _add_block(
    phi: np.ndarray, voxel: int, neighbours: np.ndarray, columns: np.ndarray, top: np.ndarray, w: np.ndarray
) -> None:
    """Add Ŵ Ŵᵀ = P + (h + s v) vᵀ + v hᵀ.

    On the neighbours, P = I - topᵀ top, h = P1 / α and v = (1 - α) w. At the centre, v is -1 and the rest are 0.
    """
    count, width = len(neighbours), len(w)
    s = count - len(top)
    h = np.empty(width)
    for a in range(width):
        h[a] = a < count
    alpha = _orthogonalise(h, top) / np.sqrt(s)
    if alpha < 1e-7:  # P1 = 0, so any direction within P will do
        for a in range(count):
            h[a] = np.sin((a + 1.0) ** 2)
    _scale(h, np.sqrt(s) / _orthogonalise(h, top))
    # Laid out by stencil column, with zeros in the gaps, each vector's tail lines up with a row of Φ.
    centre = -min(columns[0], 0)
    spread = np.zeros((2 + len(top), centre + max(columns[-1], 0) + 1), np.float32)
    spread[0, centre] = -1
    for a in range(count):
        place = centre + columns[a]
        spread[0, place], spread[1, place] = (1 - alpha) * w[a], h[a]
        for k in range(len(top)):
            spread[2 + k, place] = top[k, a]
        phi[neighbours[a], 0] += 1
    for a in range(count + 1):
        row, place = (neighbours[a], centre + columns[a]) if a < count else (voxel, centre)
        start, tail = np.uint64(place), range(np.uint64(spread.shape[1] - place))
        weight = spread[0, start]
        pull = spread[1, start] + np.float32(s) * weight
        for b in tail:
            phi[row, b] += pull * spread[0, start + b] + weight * spread[1, start + b]
        for k in range(2, len(spread)):
            along = spread[k, start]
            for b in tail:
                phi[row, b] -= along * spread[k, start + b]


@kernel
def _add_blocks(
    products: np.ndarray,
    layout: tuple,
    ratios: np.ndarray,
    eta: float,
    regularization: float,
    phi: np.ndarray,
    voxels: np.ndarray,
) -> None:
    """Add these voxels' terms to Φ. Where G is zero the term is the plain graph Laplacian's."""
    for voxel in voxels:
        neighbours, columns = _neighbourhood(layout, voxel)
        if len(neighbours) == 0:
            continue
        gram = _local_gram(products, voxel, neighbours, columns)
        count, width = len(gram), gram.shape[1] - SKEW
        basis, bands, weights = _empty(count + 1, width), np.empty((2, count)), np.zeros(width)
        size = np.int64(0)
        if regularization > NEGLIGIBLE:
            size = _solve_by_lanczos(gram, regularization, basis, bands, weights)
        else:
            _solve_by_pseudo_inverse(gram, weights)
        total = 0.0
        for a in range(count):
            total += weights[a]
        for a in range(len(neighbours)):
            weights[a] = weights[a] / total if total > NEGLIGIBLE else 1 / len(neighbours)
        # The measured ratio decides between one vector and more, since for the median voxel it equals η.
        if ratios[voxel] < eta:
            top = _top_vectors(gram, basis, bands, size, eta, min(1, count - 1))
        else:
            top = _top_vectors(gram, basis, bands, size, eta * (1 - 1e-6), max(count - 1, 0))
        _add_block(phi, voxel, neighbours, columns, top, weights)
