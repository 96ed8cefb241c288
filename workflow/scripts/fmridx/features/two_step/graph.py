"""The group's directed graph, from a much sparser pooled fit than the one behind the influences."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.pooled import PooledICA, stable_start
from fmridx.features.two_step.scans import Scan, as_scan, pooled_correlation
from fmridx.features.two_step.skeleton import least_squares
from fmridx.threads import Map

SMOOTHING_WIDTHS = (0.1, 0.7, 1.3)  # in time points; the first changes nothing
CANDIDATES = 20
PILOT_PENALTY = 0.03
ADAPTIVE_PENALTY = 0.01
WEAKEST_EDGE = 0.15
TOL = 1e-3
BUDGET = 200


def directed_graph(scans: Sequence[Scan], threaded: Map) -> np.ndarray:
    """An (m, m) mask; [j, k] says that region k drives region j.

    One filter on all regions leaves B as it is. Smoothing removes white measurement noise, which the model
    lacks, but makes fast signals more Gaussian, so the width that leaves the series least Gaussian is used.
    """
    width = max(SMOOTHING_WIDTHS, key=lambda width: _non_gaussianity(_smoothed(scans, width)))
    scans = list(_smoothed(scans, width))
    correlation = pooled_correlation(scans)
    coefficients = least_squares(correlation)
    edges = Edges(_candidates(coefficients))
    ica = PooledICA(scans, np.array([scan.length for scan in scans]), edges, correlation, threaded)
    fit = ica.adaptive_fit(stable_start(edges, coefficients), PILOT_PENALTY, ADAPTIVE_PENALTY, TOL, BUDGET)
    return np.abs(edges.matrix(fit.weights)) > WEAKEST_EDGE


def _smoothed(scans: Sequence[Scan], width: float) -> Iterator[Scan]:
    return (as_scan(gaussian_filter1d(scan.values, width).T) for scan in scans)


def _non_gaussianity(scans: Iterable[Scan]) -> float:
    """Jarque and Bera's statistic of the joined scans, summed over regions, up to a constant factor."""
    skewness = kurtosis = np.zeros(1)
    for scan in scans:
        squares = scan.values**2
        skewness = skewness + np.vecdot(squares, scan.values)
        kurtosis = kurtosis + np.vecdot(squares, squares - 3)
    return float(np.sum(skewness**2 + kurtosis**2 / 4))


def _candidates(coefficients: np.ndarray) -> np.ndarray:
    """Pair each region with those of largest partial correlation, however small: two-way effects cancel."""
    closeness = coefficients * coefficients.T
    cutoff = np.sort(closeness, axis=1)[:, -CANDIDATES:][:, :1]
    close = (closeness >= cutoff) & (closeness > 0)
    return close | close.T
