"""Tests on sets of edges: each pair of networks, and connected sets by the network-based statistic (Zalesky 2010)."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from fmridx.biomarkers.group_test import GroupTests
from fmridx.features.sets import Features
from fmridx.stats.multiple import permutation_p

COMPONENT_Z = 3.2905  # an edge may join a component if its two-sided p is below 0.001


class Components(NamedTuple):
    table: pd.DataFrame  # component, change, edges, regions, p_permutation; largest first
    of_edge: np.ndarray  # (edge,) each one's component, or NaN


def network_tests(features: Features, networks: pd.Series, tests: GroupTests) -> pd.DataFrame:
    """One row for each pair of networks, and each with itself: the test of the mean of its edges.

    `networks` holds each region's, and is blank where that is unknown.
    """
    numbers, names = pd.factorize(networks.mask(networks == ""))
    ends = np.sort(numbers[[column[1:] for column in features.columns]], axis=1)
    rows, means = [], []
    for first, second in combinations_with_replacement(range(len(names)), 2):
        if (inside := (ends[:, 0] == first) & (ends[:, 1] == second)).any():
            rows.append((names[first], names[second], inside.sum()))
            means.append(_mean_of_edges(features.values[:, inside]))
    table = tests(np.reshape(means, (len(rows), len(features.values))).T).table
    return pd.concat([pd.DataFrame(rows, columns=["network_a", "network_b", "edges"]), table], axis=1)


def _mean_of_edges(values: np.ndarray) -> np.ndarray:
    """Each edge is centred first, so that an empty region does not move a subject's mean."""
    edges = pd.DataFrame(values)
    usual = edges.mean()
    return ((edges - usual).mean(axis=1) + usual.mean()).to_numpy()


def components(signs: csr_array, sources: np.ndarray, targets: np.ndarray, names: np.ndarray) -> Components:
    """The connected sets of two or more edges that differ the same way, from a `Comparison`'s signs.

    A set's family-wise p is the share of shuffles with a set of as many edges. It says nothing of any one edge.
    """
    # Each labelling and sign has its own copy of the regions, so one search finds the sets of all.
    found = signs.tocoo()
    copy = len(names) * (2 * found.row.astype(np.int64) + (found.data > 0))
    nodes, ends = np.unique([copy + sources[found.col], copy + targets[found.col]], return_inverse=True)
    graph = csr_array((np.ones(found.nnz), (ends[0], ends[1])), shape=(len(nodes) + 1,) * 2)
    sets = connected_components(graph, directed=False)[1][ends[0]]
    sizes, largest = np.bincount(sets)[sets], np.zeros(signs.shape[0])
    np.maximum.at(largest, found.row, sizes)

    observed = pd.DataFrame({"set": sets, "edge": found.col, "sign": found.data})[(found.row == 0) & (sizes > 1)]
    rows, of_edge = [], np.full(len(sources), np.nan)
    for number, edges in enumerate(sorted((part for _, part in observed.groupby("set")), key=len, reverse=True), 1):
        of_edge[edges["edge"]] = number
        regions = ", ".join(names[np.union1d(sources[edges["edge"]], targets[edges["edge"]])])
        rows.append((number, "enhanced" if edges["sign"].iloc[0] > 0 else "reduced", len(edges), regions))
    table = pd.DataFrame(rows, columns=["component", "change", "edges", "regions"])
    return Components(table.assign(p_permutation=permutation_p(table["edges"].to_numpy(float), largest[1:])), of_edge)
