"""The group's directed graph, from a much sparser pooled fit than the one behind the influences."""

from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.pooled import PooledICA, stable_start
from fmridx.features.two_step.scans import Scan
from fmridx.features.two_step.skeleton import adaptive_lasso, strong_pairs
from fmridx.threads import Map

SKELETON_PENALTY = 0.0136
EDGE_PENALTY = 0.02
WEAKEST_EDGE = 0.15
TOL = 1e-3
BUDGET = 200


def directed_graph(scans: Sequence[Scan], correlation: np.ndarray, spread: Map) -> np.ndarray:
    """An (m, m) mask; [j, k] says that region k drives region j."""
    coefficients = adaptive_lasso(correlation, SKELETON_PENALTY)
    edges = Edges(strong_pairs(coefficients, 0))
    ica = PooledICA(scans, np.array([scan.length for scan in scans]), edges, correlation, spread)
    fit = ica.adaptive_fit(stable_start(edges, coefficients), EDGE_PENALTY, TOL, BUDGET)
    return np.abs(edges.matrix(fit.weights)) > WEAKEST_EDGE
