from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmridx.biomarkers.graphs import clustering, graph_measures, graph_tests, measures
from tests.biomarkers import literal_graphs


def random_graph(nodes, density, seed):
    return nx.to_numpy_array(nx.gnp_random_graph(nodes, density, seed, directed=True), dtype=np.float32)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(2, 25), st.sampled_from([0, 0.03, 0.1, 0.3, 1]), st.integers(0, 999))
def test_measures_match_networkx_on_connected_and_disconnected_graphs(nodes, density, seed):
    adjacency = random_graph(nodes, density, seed)
    ours = measures(adjacency)
    for name, theirs in literal_graphs.measures(adjacency).items():
        assert ours[name] == pytest.approx(theirs), name


def test_each_kind_of_triangle_is_counted_as_defined():
    A = random_graph(9, 0.4, 0)
    for i in range(9):
        pairs = list(permutations(set(range(9)) - {i}, 2))
        kinds = {
            "cycle": [A[j, k] for j, k in pairs if A[i, j] and A[k, i]],
            "middle": [A[k, j] for j, k in pairs if A[i, j] and A[k, i]],
            "in": [A[j, k] for j, k in pairs if A[j, i] and A[k, i]],
            "out": [A[j, k] for j, k in pairs if A[i, j] and A[i, k]],
        }
        for kind, closed in kinds.items():
            assert clustering(A)[f"clustering_{kind}"][i] == pytest.approx(np.mean(closed or 0))


def test_rewired_patients_are_less_small_world_and_a_hub_shows_as_out_degree():
    labels = np.array([0, 1] * 8)
    rings = [nx.watts_strogatz_graph(40, 6, 0.9 if ill else 0.1, seed) for seed, ill in enumerate(labels)]
    influences = 0.2 * np.array([nx.to_numpy_array(ring) for ring in rings])
    influences[labels == 1, 10:30, 0] = 0.2  # region 0 drives twenty others
    values = graph_measures(influences, seed=0)
    tests = graph_tests(values, labels).set_index("measure")
    assert values["in_small_worldness"][labels == 0].min() > 2
    assert (tests.loc["in_small_worldness", "p"] < 1e-4).all()
    assert values["out_degree"][labels == 1, 0, 0].min() >= 20 > values["in_degree"][:, 0, 0].max()
    assert (tests.loc["out_degree", "increased"] >= 1).all()
    at_random = 0.2 * np.array([random_graph(60, 0.2, 0)])
    assert graph_measures(at_random, 0)["out_small_worldness"] == pytest.approx(1, abs=0.1)
