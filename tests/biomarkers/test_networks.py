import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fmridx.biomarkers.edges import correlation_tests
from fmridx.biomarkers.group_test import GroupTests
from fmridx.biomarkers.networks import components, network_tests
from fmridx.features.sets import Features
from tests.cohorts import subject_table

REGIONS, SHUFFLES = 45, 60
NETWORKS = pd.Series(["B"] * 15 + ["A"] * 15 + ["NA"] * 13 + ["alone", ""])
TARGETS, SOURCES = np.tril_indices(REGIONS, -1)


@pytest.fixture(scope="module")
def study():
    """Edges among the first four regions are stronger in patients, and a path through three others is weaker."""
    rng, y = np.random.default_rng(0), np.arange(40) < 16
    matrices = rng.normal(size=(40, REGIONS, REGIONS)) + 0.5 * rng.normal(size=(40, REGIONS, 1))
    matrices[y, :4, :4] += 3
    matrices[y, 21, 20] -= 3
    matrices[y, 22, 21] -= 3
    features = Features(
        matrices[:, TARGETS, SOURCES], [("correlation", *e) for e in zip(SOURCES, TARGETS, strict=True)]
    )
    tests = GroupTests(subject_table(y), [], SHUFFLES, 0)
    return features, tests, [y, *y[tests.adjusted.rows]]


def welch(X, y):
    return stats.ttest_ind(X[y], X[~y], equal_var=False)


def p_allowing_for_skew(X, y):
    """Welch's p after Johnson's correction, for the skew of the difference of means that shuffled groups lack."""
    groups = stats.zscore(X)[y], stats.zscore(X)[~y]
    n1, n0 = map(len, groups)

    def of_difference(variances, skews):
        cubes = [skew * variance**1.5 for variance, skew in zip(variances, skews, strict=True)]
        return (cubes[0] / n1**2 - cubes[1] / n0**2) / (variances[0] / n1 + variances[1] / n0) ** 1.5

    variances, skews = [group.var(axis=0) for group in groups], [stats.skew(group) for group in groups]
    common = [np.average(skews, axis=0, weights=[n1, n0])] * 2
    estimates = np.array([of_difference(variances, skews), of_difference(np.mean(variances, axis=1), common)])
    test = welch(X, y)
    excess = np.maximum(np.sign(test.statistic) * (of_difference([1, 1], common) - estimates), 0).max(axis=0)
    z = stats.norm.isf(test.pvalue / 2)
    return 2 * stats.norm.sf(z / (1 + excess * z / 3))


def test_network_pairs_match_a_literal_permutation_test(study):
    features, tests, labellings = study
    table = network_tests(features, NETWORKS, tests)
    ends = [{NETWORKS[source], NETWORKS[target]} for _, source, target in features.columns]
    inside = [[pair == {row.network_a, row.network_b} for pair in ends] for row in table.itertuples()]
    means = np.column_stack([features.values[:, edges].mean(axis=1) for edges in inside])
    observed, *shuffled = (welch(means, y).pvalue for y in labellings)
    assert len(table) == 9 and table["edges"].sum() == 44 * 43 / 2
    assert np.allclose(table["p"], observed) and np.allclose(table["patient_mean"], means[labellings[0]].mean(axis=0))
    beaten = [np.sum(np.min(shuffled, axis=1) <= p) for p in p_allowing_for_skew(means, labellings[0])]
    assert np.allclose(table["p_permutation"], (1 + np.array(beaten)) / 61)
    assert network_tests(features, NETWORKS.str[:0], tests).empty


def test_components_match_networkx(study):
    features, tests, labellings = study

    def literal(y):
        t, p = welch(features.values, y)
        graphs = (nx.Graph(np.column_stack([SOURCES, TARGETS])[(p < 0.001) & (s * t > 0)].tolist()) for s in (1, -1))
        return sorted((g.subgraph(c).size(), sorted(c)) for g in graphs for c in nx.connected_components(g))[::-1]

    observed, *shuffled = map(literal, labellings)
    largest = np.array([sets[0][0] if sets else 0 for sets in shuffled])
    table, of_edge = components(correlation_tests(features, tests).signs, SOURCES, TARGETS, np.arange(45).astype(str))
    expected = [(n, ", ".join(map(str, own)), (1 + np.sum(largest >= n)) / 61) for n, own in observed if n > 1]
    assert list(table[["edges", "regions", "p_permutation"]].itertuples(index=False, name=None)) == expected
    assert table["change"][:2].tolist() == ["enhanced", "reduced"] and largest.max() > 1
    assert (of_edge[TARGETS < 4] == 1).all()


def test_an_empty_region_does_not_move_its_networks_mean(study):
    features, tests, (y, *_) = study
    values = np.random.default_rng(1).normal(size=features.values.shape) + 50 * (SOURCES == 0)
    values[np.ix_(y, SOURCES == 0)] = np.nan
    assert network_tests(features._replace(values=values), NETWORKS, tests)["p_permutation"].min() > 0.05
