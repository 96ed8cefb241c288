"""Compiled loops that spread values over a lattice with cubic B-splines, and read smooth functions back.

They make both the noise's density and the fusion of subjects linear in the number of values.
"""

import numpy as np

from fmridx.jit import kernel

VARIANCE_FLOOR = 0.01  # keeps the likelihood bounded where a region's parents explain it exactly


@kernel
def _weights(f: float) -> tuple[float, float, float, float]:
    """The spline's weights on nodes -1, 0, 1 and 2, for a value at 0 <= f < 1."""
    g = 1 - f
    return g * g * g / 6, 2 / 3 - f * f * (1 - f / 2), 2 / 3 - g * g * (1 - g / 2), f * f * f / 6


@kernel
def _slope(f: float, a: float, b: float, c: float, d: float) -> float:
    """The derivative at f of the spline with coefficients a, b, c, d on those nodes."""
    return (c - a) / 2 + f * (a - 2 * b + c + f * ((d - a) / 2 + 1.5 * (b - c)))


@kernel
def _blurred(values: np.ndarray, g: int) -> float:
    """This filter doubles the spline's width, so that the lattice leaves no ripple in the entropy."""
    return (values[g - 2] + 4 * values[g - 1] + 6 * values[g] + 4 * values[g + 1] + values[g + 2]) / 16


@kernel
def entropy_and_score(noise: np.ndarray, present: np.ndarray) -> float:
    """Sum the entropies of the present rows of centred (region, time) `noise`, which becomes the gradient.

    A row's density is a kernel estimate with a cubic B-spline kernel and Silverman's bandwidth.
    """
    regions, length = noise.shape
    spacing = 1.06 * length**-0.2 * np.sqrt(0.75)  # spline and blur together have a variance of 4/3
    middle = int(np.sqrt(length) / spacing) + 8  # no standardised value exceeds sqrt(length)
    mass = np.empty(2 * middle + 1)
    surprise = np.zeros(2 * middle + 1)
    node = np.empty(length, np.uint32)
    fraction = np.empty(length)
    total = 0.0
    for j in range(regions):
        u = noise[j]
        if not present[j]:
            for t in range(length):
                u[t] = 0.0
            continue
        variance = VARIANCE_FLOOR
        for t in range(length):
            variance += u[t] * u[t] / length
        width = spacing * np.sqrt(variance)
        for t in range(length):
            position = u[t] / width + (middle - 1)
            node[t] = np.uint32(position)
            fraction[t] = position - node[t]
        for g in range(len(mass)):
            mass[g] = 0.0
        for t in range(length):
            a, b, c, d = _weights(fraction[t])
            g = node[t]
            mass[g] += a
            mass[g + 1] += b
            mass[g + 2] += c
            mass[g + 3] += d
        total += np.log(width)
        for g in range(2, len(mass) - 2):
            share = _blurred(mass, g) / length
            surprise[g] = -np.log(share) if share > 0 else 0.0
            total += share * surprise[g]
        for g in range(2, len(mass) - 2):
            mass[g] = _blurred(surprise, g)
        stretch = 0.0
        for t in range(length):
            g = node[t]
            fraction[t] = _slope(fraction[t], mass[g], mass[g + 1], mass[g + 2], mass[g + 3]) / width
            stretch += fraction[t] * u[t] / length
        for t in range(length):
            u[t] = (fraction[t] + (1 - stretch) * u[t] / variance) / length
    return total


@kernel
def fill_histograms(positions: np.ndarray, first: np.ndarray, bounds: np.ndarray, mass: np.ndarray) -> None:
    """Add each column of (subject, edge) `positions` to its edge's histogram.

    Edge e owns mass[bounds[e]:bounds[e + 1]], which starts at node first[e].
    """
    for row in positions:
        for e in range(len(row)):
            position = row[e] - first[e]
            a, b, c, d = _weights(position - int(position))
            g = bounds[e] + int(position)
            mass[g - 1] += a
            mass[g] += b
            mass[g + 1] += c
            mass[g + 2] += d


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
    for row in positions:
        for e in range(len(row)):
            position = row[e] - first[e]
            inside = min(max(position, 1.0), bounds[e + 1] - bounds[e] - 3.0)
            f = inside - int(inside)
            g = bounds[e] + int(inside)
            a, b, c, d = _weights(f)
            row[e] = _slope(f, field[g - 1], field[g], field[g + 1], field[g + 2])
            total += a * field[g - 1] + b * field[g] + c * field[g + 1] + d * field[g + 2]
            total += row[e] * (position - inside)
    return total
