import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from fmridx import TwoStep
from fmridx.biomarkers.edges import influence_tests
from fmridx.biomarkers.group_test import GroupTests
from fmridx.biomarkers.stepwise import Stepwise
from fmridx.features.directions import gaussian_copies
from fmridx.features.two_step.one_step import influence_estimates, information
from fmridx.features.two_step.scans import checked_scans
from fmridx.features.two_step.structure import mended_graph
from tests.biomarkers import planted
from tests.cohorts import subject_table
from tests.two_step.networks import cyclic_network, instantaneous_series, mix


@pytest.mark.parametrize(
    "cohort",
    [lambda: planted.demo_cohort(0), lambda: planted.network_cohort(0, new_edge=True, regions=12, subjects=60)],
)
def test_the_changed_influences_are_found_and_no_others(cohort):
    cohort = cohort()
    table = planted.tested_influences(cohort)
    assert table["changed"].sum() == cohort.changed.sum()
    assert table["finding"].tolist() == np.where(table["changed"], "influence", "").tolist()
    assert (table["p_permutation"] <= 0.05).tolist() == table["changed"].tolist()


def test_one_side_of_a_two_way_pair_is_told_from_the_other():
    """Covariance alone cannot do that. The estimates are the true influences, since the noises are alike."""
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    series = [instantaneous_series(np.array([[0, 0.4], [0.5 - 0.2 * ill, 0]]), [400], rng)[0] for ill in y]
    estimates = TwoStep().fit(series).influence_estimates(series)
    assert np.isnan(estimates[:, 0, 0]).all()
    for ill in (0, 1):
        assert estimates[y == ill].mean(axis=0)[[0, 1], [1, 0]] == pytest.approx([0.4, 0.5 - 0.2 * ill], abs=0.04)


def test_a_gaussian_pair_differs_but_gets_no_arrow():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    series = [mix(np.array([[0, 0], [0.7 - 0.3 * ill, 0]]), rng.normal(size=(200, 2))) for ill in y]
    table = planted.tested_influences(planted.Cohort(subject_table(y), series, np.ones((2, 2), bool)))
    assert set(table["finding"]) - {""} == {"pair"}


def test_a_two_way_pair_can_differ_when_neither_direction_clearly_does():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    values = rng.normal(size=(40, 1)) * [3, -3] + 0.1 * rng.normal(size=(40, 2)) + 0.2 * y[:, None]
    stored = {"sources": [0, 1], "targets": [1, 0], "agreement": np.ones(2), "direction_p": np.zeros(2)}
    stored |= {"misfits": rng.normal(size=(40, 2)), "signatures": np.zeros((4, 2, 2)), "dependence": np.zeros(2)}
    stored |= {"couplings": rng.normal(size=(40, 2, 4))}
    table = influence_tests(stored | {"values": values}, GroupTests(subject_table(y), [], 19, 0))
    assert table["p_fdr"].min() > 0.05 and sorted(table["finding"]) == ["", "pair"]


def test_gaussian_common_causes_seldom_get_a_stable_direction():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(12, 20)) * (rng.random((12, 20)) < 0.25)
    stored = planted.stored_estimates(
        [rng.normal(size=(200, 12)) @ loadings + rng.normal(size=(200, 20)) for _ in range(30)]
    )
    assert len(stored["direction_p"]) > 40 and np.mean(stored["direction_p"] <= 0.05) < 0.1


def test_gaussian_copies_keep_the_covariance_and_lose_the_skew():
    rng = np.random.default_rng(0)
    signals = mix(cyclic_network(5, rng), rng.exponential(size=(2000, 5)) - 1).T
    signals -= signals.mean(axis=1, keepdims=True)
    (copy,) = gaussian_copies(signals, 1, rng)
    assert np.allclose(np.cov(copy), np.cov(signals))
    assert np.abs(np.mean(copy**3, axis=1)).max() < 0.5 < np.mean(signals**3, axis=1).min()


def test_the_information_is_the_gaussian_likelihoods_curvature():
    B = cyclic_network(6, np.random.default_rng(0))
    (j, k), mixing = np.nonzero(B), np.linalg.inv(np.eye(6) - B)

    def loss(step):
        demixing = np.eye(6) - B
        demixing[j, k] -= step
        return np.log(np.linalg.norm(demixing @ mixing, axis=1)).sum() - np.linalg.slogdet(demixing)[1]

    steps = 1e-4 * np.eye(len(j))
    curvature = [[(loss(a + b) - loss(a - b) - loss(b - a) + loss(-a - b)) / 4e-8 for a in steps] for b in steps]
    assert np.allclose(information(mixing, np.ones(6), j, k), curvature, atol=1e-5)


def test_the_search_mends_a_backward_chain_and_a_missing_edge():
    rng = np.random.default_rng(0)
    truth = np.diag(np.full(7, 0.5), k=-1)
    truth[7, 4] = 0.15
    graph = truth > 0.2
    graph[:3, :3] = graph[:3, :3].T.copy()
    mended = mended_graph(checked_scans(instantaneous_series(truth, [300] * 20, rng)), graph)
    assert ((mended != 0) == (truth != 0)).all()


def test_estimates_ignore_order_units_and_threads_and_are_blank_beside_an_empty_region():
    _, series, _ = planted.network_cohort(1, regions=10, subjects=12)
    graph, order = cyclic_network(10, np.random.default_rng(1)) != 0, np.random.default_rng(0).permutation(10)
    series[0][:, 3] = np.nan

    def by_edge(estimates, names):
        return pd.DataFrame(estimates.values.T, [names[estimates.targets], names[estimates.sources]]).sort_index()

    first = by_edge(influence_estimates(series, graph), np.arange(10))
    with threadpool_limits(2):
        second = by_edge(
            influence_estimates([4 * s[:, order] for s in series[::-1]], graph[np.ix_(order, order)]), order
        )
    assert np.array_equal(first, second.iloc[:, ::-1], equal_nan=True)
    assert first[0][3].isna().all() and first[0].notna().any() and first.iloc[:, 1:].notna().all(axis=None)


def test_unconnected_regions_have_no_influence_to_test():
    rng = np.random.default_rng(0)
    cohort = subject_table([0, 1] * 5), list(rng.normal(size=(10, 200, 4))), np.zeros((4, 4), bool)
    assert planted.tested_influences(planted.Cohort(*cohort)).empty


@pytest.mark.parametrize(
    "cohort",
    [
        lambda **design: planted.noisier(planted.network_cohort(0, **design), 0, 0.3),
        lambda **design: planted.noisier(planted.network_cohort(0, **design), 0, 0.5, share=0.1),
        lambda **design: planted.louder_region(0, **design),
    ],
    ids=["noisier scans", "noisier regions", "a louder region"],
)
def test_noise_in_one_group_is_no_changed_influence_and_does_not_hide_one(cohort):
    table = planted.tested_influences(cohort(regions=12, subjects=60, changes=2))
    assert (table["unadjusted_p_fdr"] < 0.05)[~table["changed"]].any()
    assert (table["finding"] != "").tolist() == table["changed"].tolist()


def test_slight_differences_in_every_regions_noise_are_seldom_changed_influences():
    cohorts = (planted.louder_region(seed, 1, 0.2, regions=12, subjects=60, changes=0) for seed in range(6))
    found = pd.concat(planted.tested_influences(cohort, 19) for cohort in cohorts)[["p_fdr", "unadjusted_p_fdr"]] < 0.05
    assert found["p_fdr"].sum() <= 1 and found["unadjusted_p_fdr"].sum() > 20


@pytest.mark.parametrize("seed", range(3))
def test_a_skewed_hidden_cause_gets_no_arrow(seed):
    cohort, true = planted.hidden_cause(seed, patients=1.4)
    table = planted.tested_influences(cohort, 19)
    made_up = table[(true + true.T)[table["target"], table["source"]] == 0]
    assert len(made_up) and not made_up["stable_direction"].any() and "influence" not in set(table["finding"])


def test_the_stepwise_search_finds_planted_patterns_and_their_least_squares_amounts():
    rng = np.random.default_rng(0)
    patterns, covariance = rng.normal(size=(60, 12)), 0.5 ** np.abs(np.subtract.outer(*[np.arange(60)] * 2))
    values = patterns[:, [2, 7]] @ [3, -2] + rng.multivariate_normal(np.zeros(60), covariance)
    search, precision = Stepwise(patterns, values, covariance), np.linalg.inv(covariance)
    for start in (np.zeros(12, bool), np.ones(12, bool)):
        chosen = search.best(start, np.full(12, 12.0)).chosen
        assert np.flatnonzero(chosen).tolist() == [2, 7]
    X = patterns[:, chosen]
    expected = np.linalg.solve(X.T @ precision @ X, X.T @ precision @ values)
    assert search.solver(chosen) @ values == pytest.approx(expected, rel=2e-3)
