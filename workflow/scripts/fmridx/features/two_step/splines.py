"""Compiled loops that spread values over a lattice with cubic B-splines, and read smooth functions back.

They make both the noise's density and the fusion of subjects linear in the number of values.
"""

import numpy as np

from fmridx.jit import kernel

VARIANCE_FLOOR = 0.01  # keeps the likelihood bounded where a region's parents explain it exactly
# A value that lies a fraction f past node g gives node g - 1 + k the weight sum over p of SPLINE[p, k] f^p.
SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6
# The same spline at twice the width, over 8 nodes, so that the lattice leaves no ripple in the entropy.
WIDE_SPLINE = np.array([np.convolve(row, [1, 4, 6, 4, 1]) for row in SPLINE]) / 16
WIDE = WIDE_SPLINE.shape[1]


@kernel
def _weight(k: int, f: float) -> float:
    return SPLINE[0, k] + f * (SPLINE[1, k] + f * (SPLINE[2, k] + f * SPLINE[3, k]))


@kernel
def _weight_slope(k: int, f: float) -> float:
    return SPLINE[1, k] + f * (2 * SPLINE[2, k] + 3 * f * SPLINE[3, k])


@kernel
def entropy_and_score(noise: np.ndarray, present: np.ndarray) -> float:
    """Sum the entropies of the present rows of centred (region, time) `noise`, which becomes the gradient.

    A row's density is a kernel estimate with a cubic B-spline kernel and Silverman's bandwidth.
    """
    regions, length = noise.shape
    spacing = 1.06 * length**-0.2 * np.sqrt(0.75)  # the wide spline has a variance of 4/3
    middle = int(np.sqrt(length) / spacing) + WIDE + 1  # no standardised value exceeds sqrt(length)
    cells, surprise = np.empty((2 * middle + 1, 4)), np.empty(2 * middle + 1)
    cell, fraction, score = np.empty(length, np.uint32), np.empty(length), np.empty(length)
    total = 0.0
    for j in range(regions):
        if not present[j]:
            for t in range(length):
                noise[j, t] = 0.0
            continue
        variance = VARIANCE_FLOOR
        for t in range(length):
            variance += noise[j, t] * noise[j, t] / length
        width = spacing * np.sqrt(variance)
        lowest = highest = np.int32(middle)
        for t in range(length):
            position = noise[j, t] / width + middle
            below = np.int32(position)
            cell[t], fraction[t] = below, position - below
            lowest, highest = min(lowest, below), max(highest, below)
        used = cells[lowest - WIDE + 1 : highest + WIDE]
        for g in range(len(used)):
            for p in range(4):
                used[g, p] = 0.0
        for t in range(length):
            c, f = cell[t], fraction[t]
            cells[c, 0] += 1.0
            cells[c, 1] += f
            cells[c, 2] += f * f
            cells[c, 3] += f * f * f
        total += np.log(width) + _lattice_entropy(used, length, surprise)
        for t in range(length):
            c, f = cell[t], fraction[t]
            score[t] = cells[c, 1] + f * (cells[c, 2] + f * cells[c, 3])
        stretch = 0.0  # the bandwidth follows the noise's size, which adds a term along the noise
        for t in range(length):
            stretch += score[t] * noise[j, t] / (width * length)
        for t in range(length):
            noise[j, t] = (score[t] / width + (1 - stretch) * noise[j, t] / variance) / length
    return total


@kernel
def _lattice_entropy(cells: np.ndarray, length: int, surprise: np.ndarray) -> float:
    """The entropy of `length` values, from each cell's sums of f^p, between WIDE - 1 empty cells a side.

    cells[g, p] becomes the coefficient of f^(p - 1) in the slope of -log density. `surprise` is working space.
    """
    total = 0.0
    for node in range(len(cells) - WIDE + 1):
        share = 0.0
        for k in range(WIDE):
            for p in range(4):
                share += cells[node + k, p] * WIDE_SPLINE[p, WIDE - 1 - k]
        share /= length
        surprise[node] = -np.log(share) if share > 0 else 0.0
        total += share * surprise[node]
    for g in range(len(cells) - 2 * (WIDE - 1)):
        for p in range(1, 4):
            coefficient = 0.0
            for k in range(WIDE):
                coefficient += surprise[g + k] * WIDE_SPLINE[p, k]
            cells[g + WIDE - 1, p] = p * coefficient
    return total


@kernel
def fill_histograms(positions: np.ndarray, first: np.ndarray, bounds: np.ndarray, mass: np.ndarray) -> None:
    """Add each column of (subject, edge) `positions` to its edge's histogram.

    Edge e owns mass[bounds[e]:bounds[e + 1]], which starts at node first[e].
    """
    for row in positions:
        for e in range(len(row)):
            position = row[e] - first[e]
            g = bounds[e] + int(position) - 1
            for k in range(4):
                mass[np.uint64(g + k)] += _weight(k, position - int(position))


@kernel
def convolve_histograms(
    mass: np.ndarray, bounds: np.ndarray, margin: int, profile: np.ndarray, field: np.ndarray
) -> None:
    """Add to `field` each edge's histogram, widened by `margin` nodes a side and convolved with a centred `profile`."""
    for e in range(len(bounds) - 1):
        own = field[bounds[e] + 2 * margin * e : bounds[e + 1] + 2 * margin * (e + 1)]
        for g in range(bounds[e + 1] - bounds[e]):
            weight = mass[bounds[e] + g]
            if weight > 0:
                shifted = profile[len(profile) // 2 - margin - g :]
                for h in range(len(own)):
                    own[h] += weight * shifted[h]


@kernel
def read_field(positions: np.ndarray, first: np.ndarray, bounds: np.ndarray, field: np.ndarray) -> float:
    """Sum the field, extended linearly, at (subject, edge) `positions`, which become its slopes."""
    total = 0.0
    for e in range(len(first)):
        for i in range(len(positions)):
            position = positions[i, e] - first[e]
            inside = min(max(position, 1.0), bounds[e + 1] - bounds[e] - 3.0)
            g, f = bounds[e] + int(inside) - 1, inside - int(inside)
            value = slope = 0.0
            for k in range(4):
                value += _weight(k, f) * field[np.uint64(g + k)]
                slope += _weight_slope(k, f) * field[np.uint64(g + k)]
            positions[i, e] = slope
            total += value + slope * (position - inside)
    return total
