import numpy as np
import pytest
from scipy import signal, stats

from fmridx.cohort.timing import join_times
from fmridx.features import causal
from fmridx.features.two_step.confounders import dependent_groups
from fmridx.features.two_step.estimator import TwoStep
from fmridx.series import SeriesSet
from tests.two_step.networks import band_pass, cyclic_network, instantaneous_series, mix

TRUTH = cyclic_network(12, np.random.default_rng(0))


def test_path_sums_add_powers_and_tend_to_the_total():
    influences = np.stack([TRUTH, -TRUTH.T])
    expected = sum(np.linalg.matrix_power(influences, steps) for steps in (1, 2, 3))
    np.testing.assert_allclose(causal.path_sum(influences, 3), expected)
    np.testing.assert_allclose(causal.total_influence(influences), causal.path_sum(influences, 200), atol=1e-12)


def test_noise_features_match_scipy():
    (series,) = instantaneous_series(TRUTH, [5000], np.random.default_rng(0))
    series = band_pass(series)
    expected = stats.zscore(series) @ (np.eye(12) - TRUTH).T
    frequency, power = signal.welch(expected, window="boxcar", nperseg=20, noverlap=19, axis=0)
    np.testing.assert_allclose(causal.noise(series, TRUTH), expected, atol=1e-12)
    np.testing.assert_allclose(causal.noise_variance([series], TRUTH[None])[0], expected.var(axis=0))
    curvature = causal.noise_curvature([series], TRUTH[None])[0]
    np.testing.assert_allclose(curvature, np.polyfit(frequency[1:-1], power[1:-1], 2)[0], rtol=0.02)  # ends aside
    assert np.abs(curvature).mean() > 10


@pytest.mark.parametrize("filler", [0.1, np.nan])
def test_only_an_empty_region_has_no_noise(filler):
    series = instantaneous_series(TRUTH, [50], np.random.default_rng(0))
    series[0][:, 3] = filler
    for feature in (causal.noise_variance(series, TRUTH[None]), causal.noise_curvature(series, TRUTH[None])):
        assert np.flatnonzero(np.isnan(feature)).tolist() == [3]


@pytest.mark.parametrize("law", ["exponential", "normal"])
@pytest.mark.parametrize("confounded", [[2, 7], [1, 5, 9]])
def test_a_planted_confounder_is_flagged(confounded, law):
    rng = np.random.default_rng(0)
    loadings = np.isin(range(12), confounded)
    hidden = getattr(rng, law)(size=(30, 200, 1))
    series = [mix(TRUTH, rng.exponential(size=(200, 12)) + one * loadings) for one in hidden]
    assert [group for group, _ in dependent_groups(series, TwoStep().fit_transform(series))] == [confounded]


@pytest.mark.parametrize("prepare", [np.copy, band_pass])
@pytest.mark.parametrize("subjects", [4, 30])
def test_a_clean_cohort_is_not_flagged(subjects, prepare):
    series = [prepare(one) for one in instantaneous_series(TRUTH, [200] * subjects, np.random.default_rng(0))]
    assert dependent_groups(series, TwoStep().fit_transform(series)) == []


@pytest.mark.parametrize(
    "runs",
    [[np.delete(np.arange(300), np.s_[::3])], [np.arange(15)] * 14, [np.arange(100)]],
    ids=["scrubbed", "joined", "short"],
)
def test_the_spectrum_is_that_of_the_unbroken_scan(runs):
    """Each scan is cut from one long recording of smooth noise, in 600 independent regions."""
    whole = signal.lfilter([1], [1, -0.7], np.random.default_rng(0).normal(size=(2000, 600)), axis=0)
    cut = np.vstack([whole[100 * i + run] for i, run in enumerate(runs)])
    scans = SeriesSet([whole, cut], [2, np.nan], [np.arange(2000), join_times(runs)])
    unbroken, ours = causal.causal_features(scans, np.zeros((2, 600, 600)))["noise_spectrum"].mean(axis=1)
    assert ours == pytest.approx(unbroken, rel=0.06)


def test_the_stated_repetition_time_changes_no_feature():
    series = instantaneous_series(TRUTH, [50], np.random.default_rng(0))
    features = causal.causal_features(SeriesSet(series * 3, [2, 0.8, np.nan]), np.array([TRUTH] * 3))
    assert all((values == values[0]).all() for values in features.values())
