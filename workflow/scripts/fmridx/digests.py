"""Recognising one scan under two names, from a few hundred bytes that give away neither its series nor its matrix.

A digest holds three traces. None changes when the regions are reordered, or when each is rescaled.

- The first two follow how much the series bend, averaged over the regions, from the run's start and from its end.
  Each sample depends on a few neighbouring volumes alone, so a run that lost volumes has the same trace, shifted.
- The third holds the gaps between the strongest regions' correlations, so a series also matches its own matrix.

Two runs are one scan if any trace agrees far more closely than those of unrelated runs can by chance.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from fmridx.limits import MAX_REGIONS

WINDOW = 6  # volumes over which a bend is measured
SAMPLES = 56  # in a trace, after its scale
TRACE_SHIFTS = (20, 20, 0)  # the most volumes by which each trace is shifted in search of a match
DIGEST_SIZE = len(TRACE_SHIFTS) * (1 + SAMPLES)
FEWEST = 4  # samples in which two traces must overlap
FINEST = 1e-5  # below this scale, float16 cannot tell traces apart
CHANCE = 1e-14  # roughly the probability that two unrelated traces match at one shift
LOOSEST = 0.5  # no match is further apart than this, in units of the trace's scale
SCREENED = 16  # samples on which all pairs are compared, before the close ones are compared on all
BLOCK = 1 << 21  # pairs screened at once


def series_digest(values: ArrayLike) -> np.ndarray:
    """The (DIGEST_SIZE,) float16 digest of a (time, region) array. Empty regions are left out."""
    series = np.asarray(values, float)
    series = series[:, np.isfinite(series).all(axis=0)]
    series = series[:, np.ptp(series, axis=0) > 0]
    scaled = ((series - series.mean(axis=0)) / series.std(axis=0))[:, :MAX_REGIONS]
    return np.concatenate([_bends(series), _bends(series[::-1]), _strength_gaps(scaled.T @ scaled / len(scaled))])


def matrix_digest(correlations: ArrayLike) -> np.ndarray:
    """The digest of a (region, region) matrix of Pearson's r, with NaN for empty regions."""
    matrix = np.array(correlations, float)
    np.fill_diagonal(matrix, np.nan)
    present = np.isfinite(matrix).any(axis=0)
    blank = _trace(np.empty(0))
    return np.concatenate([blank, blank, _strength_gaps(matrix[np.ix_(present, present)])])


def same_scans(a: ArrayLike, b: ArrayLike) -> list[tuple[int, int]]:
    """The sorted pairs (i, j) for which the digests a[i] and b[j] come from one scan."""
    return sorted({*_contained(a, b), *((i, j) for j, i in _contained(b, a))})


def repeated_scans(digests: ArrayLike) -> list[tuple[int, int]]:
    """Sorted pairs (earlier, later) of one scan within a stack. Exact copies are paired with their first alone."""
    stack = np.reshape(digests, (-1, DIGEST_SIZE))
    firsts: dict[bytes, int] = {}
    pairs = {(firsts.setdefault(one.tobytes(), i), i) for i, one in enumerate(stack) if np.isfinite(one).any()}
    rows = list(firsts.values())
    pairs |= {(rows[min(pair)], rows[max(pair)]) for pair in _contained(stack[rows], stack[rows])}
    return sorted((i, j) for i, j in pairs if i != j)


def _trace(samples: np.ndarray, scale: float = np.nan) -> np.ndarray:
    """The scale, which is the least by which unrelated runs' samples differ, then the samples, padded with NaN."""
    trace = np.full(1 + SAMPLES, np.nan, np.float16)
    if len(samples) >= FEWEST and scale > FINEST:
        trace[: 1 + len(samples)] = [scale, *samples]
    return trace


def _bends(series: np.ndarray) -> np.ndarray:
    """How the share of each window that is no straight line changes, from one window to the next."""
    if len(series) < WINDOW + FEWEST or series.shape[1] < 2:
        return _trace(np.empty(0))
    windows = sliding_window_view(series[: WINDOW + SAMPLES], WINDOW, axis=0)
    windows = windows - windows[..., :1]  # so that a flat window is exactly 0
    line = np.arange(WINDOW) - (WINDOW - 1) / 2
    spread = np.einsum("trw,trw->tr", windows, windows) - windows.sum(axis=2) ** 2 / WINDOW
    straight = (windows @ line) ** 2 / (line @ line)
    changes = np.diff(np.sqrt(np.abs(1 - straight / np.where(spread > 0, spread, np.inf))), axis=0)
    samples = changes.mean(axis=1)
    # Subjects who follow one task have alike samples, but these still differ by their standard error.
    standard_error = np.median(changes.std(axis=1, ddof=1)) / np.sqrt(series.shape[1])
    return _trace(samples, min(standard_error, np.median(np.abs(samples))))


def _strength_gaps(correlations: np.ndarray) -> np.ndarray:
    """A region's strength is the root mean square of its correlations with the others."""
    if len(correlations) < FEWEST:
        return _trace(np.empty(0))
    squares = np.nan_to_num(correlations) ** 2
    np.fill_diagonal(squares, 0)
    gaps = np.diff(np.sort(np.sqrt(squares.mean(axis=0))), prepend=0)[::-1][:SAMPLES]
    return _trace(gaps, np.median(gaps))


def _contained(parts: ArrayLike, wholes: ArrayLike) -> Iterator[tuple[int, int]]:
    """Pairs (i, j), perhaps repeated, in which a trace of parts[i] starts at or soon after that of wholes[j]."""
    a, b = (np.reshape(stack, (-1, len(TRACE_SHIFTS), 1 + SAMPLES)).astype(np.float32) for stack in (parts, wholes))
    for trace, most in enumerate(TRACE_SHIFTS):
        for shift in range(most + 1):
            first, second = a[:, trace, 1 : 1 + SAMPLES - shift], b[:, trace, 1 + shift :]
            for i, j in _screen(first, second, b[:, trace, 0] * _tolerance(second)):
                errors = first[i] - second[j]
                limit = np.minimum(a[i, trace, 0], b[j, trace, 0]) * _tolerance(errors)
                close = np.nansum(errors**2, axis=1) < np.isfinite(errors).sum(axis=1) * limit**2
                yield from zip(i[close].tolist(), j[close].tolist(), strict=True)


def _tolerance(samples: np.ndarray) -> np.ndarray:
    """The root mean square difference, in scales, that chance undercuts with CHANCE on each row's known samples."""
    known = np.isfinite(samples).sum(axis=1)
    return np.where(known < FEWEST, np.nan, np.minimum(CHANCE ** (1 / np.maximum(known, 1)), LOOSEST))


def _screen(first: np.ndarray, second: np.ndarray, limits: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the pairs of rows whose first few samples are within the second row's limit, in root mean square.

    The sum of (x - y)² - limit², over the samples that both know, is one matrix product for all pairs.
    """
    rows, columns = np.flatnonzero(np.isfinite(first[:, 0])), np.flatnonzero(np.isfinite(limits))
    x, y = first[rows, :SCREENED], second[columns, :SCREENED]
    slack = 1e-5 * y**2  # for float32's rounding
    left = np.nan_to_num(np.hstack([x**2, -2 * x, np.isfinite(x)]))
    right = np.nan_to_num(np.hstack([np.isfinite(y), y, y**2 - slack - limits[columns, None] ** 2]), copy=False)
    right, step = right.astype(np.float32).T, BLOCK // (len(columns) + 1) + 1
    for start in range(0, len(rows), step):
        i, j = np.divmod(np.flatnonzero(left[start : start + step] @ right < 0), len(columns))
        yield rows[start + i], columns[j]
