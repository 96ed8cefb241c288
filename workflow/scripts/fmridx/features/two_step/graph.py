"""The group's directed graph, from a much sparser pooled fit than the one behind the influences."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.pooled import PooledICA, stable_start
from fmridx.features.two_step.scans import Scan, as_scan, pooled_correlation, rounded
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
    """An (m, m) mask; [j, k] says that region k drives region j."""
    scans = least_gaussian(scans, threaded)
    correlation = pooled_correlation(scans, threaded)
    coefficients = least_squares(correlation)
    edges = Edges(_candidates(coefficients))
    ica = PooledICA(scans, np.array([scan.length for scan in scans]), edges, correlation, threaded)
    fit = ica.adaptive_fit(stable_start(edges, coefficients, TOL), PILOT_PENALTY, ADAPTIVE_PENALTY, TOL, BUDGET)
    return np.abs(edges.matrix(fit.weights)) > WEAKEST_EDGE


def least_gaussian(scans: Sequence[Scan], threaded: Map) -> list[Scan]:
    """The scans, smoothed in time.

    One filter on all regions leaves B as it is. Smoothing removes white measurement noise, which the model
    lacks, but makes fast signals more Gaussian, so the width that leaves the series least Gaussian is used.
    """
    width = max(SMOOTHING_WIDTHS, key=lambda width: _non_gaussianity(scans, width, threaded))
    return list(threaded(lambda scan: _smoothed(scan, width), scans))


def _smoothed(scan: Scan, width: float) -> Scan:
    return rounded(as_scan(gaussian_filter1d(scan.values, width).T))


def _non_gaussianity(scans: Sequence[Scan], width: float, threaded: Map) -> float:
    """Jarque and Bera's statistic of the smoothed and joined scans, summed over regions, up to a constant factor."""

    def moments(scan: Scan) -> np.ndarray:
        values = _smoothed(scan, width).values
        squares = values**2
        return np.array([np.vecdot(squares, values), np.vecdot(squares, squares - 3)], float)

    skewness, kurtosis = np.sum(list(threaded(moments, scans)), axis=0)
    return float(np.sum(skewness**2 + kurtosis**2 / 4))


def _candidates(coefficients: np.ndarray) -> np.ndarray:
    """Pair each region with those of largest partial correlation, however small: two-way effects cancel."""
    closeness = coefficients * coefficients.T
    cutoff = np.sort(closeness, axis=1)[:, -CANDIDATES:][:, :1]
    close = (closeness >= cutoff) & (closeness > 0)
    return close | close.T
