"""Measures of directed graphs, and the two-step paper's group tests on them."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import stdtr

from fmridx.stats import LEVEL
from fmridx.stats.multiple import fdr
from fmridx.stats.ttest import t_statistic
from fmridx.threads import parallel, progress

THRESHOLDS = np.arange(1, 11) / 100
RANDOM_GRAPHS = 20


def clustering(adjacency: np.ndarray) -> dict[str, np.ndarray]:
    """Fagiolo's (2007) five coefficients of each node; 0 where no triangle is possible.

    `adjacency[source, target]` is 0 or 1, as float32, here and below.
    """
    A, two_steps = adjacency, adjacency @ adjacency
    into, out, both = A.sum(axis=0), A.sum(axis=1), np.diag(two_steps)
    triangles = {
        "cycle": ((two_steps * A.T).sum(axis=1), into * out - both),
        "middle": ((A @ A.T * A.T).sum(axis=1), into * out - both),
        "in": ((two_steps * A).sum(axis=0), into * (into - 1)),
        "out": ((two_steps * A).sum(axis=1), out * (out - 1)),
    }
    triangles = {"general": tuple(np.sum(list(triangles.values()), axis=0)), **triangles}
    return {
        f"clustering_{kind}": found.astype(float) / np.maximum(possible, 1)
        for kind, (found, possible) in triangles.items()
    }


def distances(adjacency: np.ndarray) -> np.ndarray:
    """[source, target] shortest path lengths, by breadth-first search from all nodes at once; 0 if there is none."""
    lengths, frontier = adjacency.copy(), adjacency
    unreached = (adjacency == 0) & ~np.eye(len(adjacency), dtype=bool)
    for step in range(2, len(adjacency)):
        new = (frontier @ adjacency > 0) & unreached
        if not new.any():
            break
        frontier = new.astype(np.float32)
        lengths += step * frontier
        unreached ^= new
    return lengths


def measures(adjacency: np.ndarray) -> dict[str, np.ndarray]:
    """Each node's clustering, closeness and degree, and the graph's mean path lengths.

    A path length averages over the nodes that can be reached, and then over the nodes that reach any. Closeness
    is scaled by the share that can be reached (Wasserman and Faust).
    """
    result, lengths = clustering(adjacency), distances(adjacency)
    for way, axis in (("in", 0), ("out", 1)):
        reached, total = np.count_nonzero(lengths, axis=axis), lengths.sum(axis=axis, dtype=float)
        result[f"{way}_closeness"] = reached**2 / (np.maximum(total, 1) * (len(adjacency) - 1))
        result[f"{way}_degree"] = adjacency.sum(axis=axis, dtype=float)
        result[f"{way}_path_length"] = np.sum(total / np.maximum(reached, 1)) / max(np.count_nonzero(reached), 1)
    return result


def graph_measures(influences: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Each measure as (subject, threshold, node), or (subject, threshold, 1) for small-worldness.

    The random graphs have as many edges. Each is the start of one seeded order of all possible edges, so that
    their sampling noise is the same for all subjects and adds nothing to the tests.
    """
    regions = influences.shape[1]
    possible, rng = np.flatnonzero(~np.eye(regions, dtype=bool)), np.random.default_rng(seed)
    orders = [rng.permutation(possible) for _ in range(RANDOM_GRAPHS)]

    @cache
    def at_random(edges: int) -> np.ndarray:
        graphs = np.zeros((RANDOM_GRAPHS, regions, regions), np.float32)
        for graph, order in zip(graphs, orders, strict=True):
            graph.flat[order[:edges]] = 1
        return np.mean([_clustering_and_lengths(measures(graph)) for graph in graphs], axis=0)

    def of_graph(adjacency: np.ndarray) -> dict[str, np.ndarray]:
        result = measures(adjacency)
        with np.errstate(divide="ignore", invalid="ignore"):
            clustered, *lengths = _clustering_and_lengths(result) / at_random(int(adjacency.sum()))
        for way, length in zip(("in", "out"), lengths, strict=True):
            del result[f"{way}_path_length"]
            result[f"{way}_small_worldness"] = np.array([clustered / length if np.isfinite(clustered) else np.nan])
        return result

    def of_subject(matrix: np.ndarray) -> list[dict[str, np.ndarray]]:
        return [of_graph((threshold <= matrix.T).astype(np.float32)) for threshold in THRESHOLDS]

    with parallel() as threaded:
        subjects = list(progress(threaded(of_subject, influences), "graphs", len(influences)))
    return {name: np.array([[graph[name] for graph in one] for one in subjects]) for name in subjects[0][0]}


def graph_tests(values: dict[str, np.ndarray], labels: np.ndarray) -> pd.DataFrame:
    """One-tailed t-tests: the p that patients' small-worldness is lower, or the regions that pass FDR each way."""
    rows = []
    for name, by_subject in values.items():
        for threshold, X in zip(THRESHOLDS, by_subject.transpose(1, 0, 2), strict=True):
            t, freedom = t_statistic(X, labels), np.count_nonzero(~np.isnan(X), axis=0) - 2
            row = {"measure": name, "threshold": threshold}
            if name.endswith("small_worldness"):
                row["p"] = stdtr(freedom[0], t[0])
            else:
                row["increased"], row["reduced"] = np.sum(fdr(stdtr(freedom, np.array([-t, t]))) < LEVEL, axis=1)
            rows.append(row)
    return pd.DataFrame(rows)


def _clustering_and_lengths(result: dict[str, np.ndarray]) -> np.ndarray:
    return np.array([result["clustering_general"].mean(), result["in_path_length"], result["out_path_length"]])
