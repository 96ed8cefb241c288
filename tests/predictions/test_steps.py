import numpy as np
import pandas as pd
import pytest
from nilearn.connectome import ConnectivityMeasure
from scipy.stats import zscore
from sklearn.covariance import ShrunkCovariance
from sklearn.linear_model import LinearRegression

from fmridx.features import covariance
from fmridx.features.sets import Regional
from fmridx.predictions.dataset import Materials, make_dataset
from fmridx.predictions.harmonise import Harmonise
from fmridx.predictions.held_out import predict
from fmridx.predictions.steps import Adjust
from fmridx.predictions.tangent import Tangent
from tests.cohorts import analysis_of, simulated_study, subject_table


@pytest.fixture(scope="module")
def series():
    return [zscore(one) for one in simulated_study(0, subjects=20, length=60)[1]]


def nilearn(kind, series):
    return ConnectivityMeasure(ShrunkCovariance(shrinkage=0.1), kind, standardize=False).fit_transform(series)


def tangent(series):
    pairs = np.array([covariance.shrunk_correlation(one) for one in series])
    return Tangent.fit(pairs).transform(pairs, None)


def test_correlations_match_numpy_and_nilearn(series):
    assert covariance.from_pairs(covariance.correlation(series[0])) == pytest.approx(np.corrcoef(series[0].T))
    theirs = nilearn("partial correlation", series)
    assert covariance.from_pairs(covariance.partial_correlation(series[0])) == pytest.approx(theirs[0])


def test_tangent_matches_nilearn(series):
    ours, theirs = tangent(series), np.array([covariance.to_pairs(matrix) for matrix in nilearn("tangent", series)])
    assert np.abs(ours - theirs).max() < 0.1 * theirs.std()
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


def test_an_empty_region_makes_no_outlier_and_a_short_run_stays_finite(series):
    damaged = [one.copy() for one in series]
    damaged[0][:, 2], damaged[1] = np.nan, damaged[1][:6]
    lengths = np.linalg.norm(tangent(damaged), axis=1)
    assert np.isfinite(lengths).all() and lengths[0] < lengths[2:].max()


def test_adjustment_matches_least_squares_and_an_unseen_site_counts_as_average():
    rng = np.random.default_rng(0)
    site, age, train = np.arange(60) // 20, rng.normal(size=60), np.arange(60) < 40
    subjects, X = pd.DataFrame({"site": site, "age": age}), rng.normal(size=(60, 4)) + (3 * site + age)[:, None]
    fitted = LinearRegression().fit(np.column_stack([site == 0, age])[train], X[train])
    expected = X - fitted.predict(np.column_stack([np.where(train, site == 0, 0.5), age])) + X[train].mean(axis=0)
    assert Adjust.fit(X[train], subjects[train], ["site", "age"]).transform(X, subjects) == pytest.approx(expected)


def literal_combat(X, sites):
    """Johnson, Li and Rabinovic (2007), section 3.1 and its supplement, one site at a time."""
    residuals = X - np.array([X[sites == site].mean(axis=0) for site in sites])
    alpha, sigma, result = X.mean(axis=0), np.sqrt((residuals**2).mean(axis=0)), X.copy()
    for site in set(sites):
        Z = (X[sites == site] - alpha) / sigma
        n, gamma_hat, delta_hat = len(Z), Z.mean(axis=0), Z.var(axis=0, ddof=1)
        tau, V, S = gamma_hat.var(ddof=1), delta_hat.mean(), delta_hat.var(ddof=1)
        shape, scale, delta = (V**2 + 2 * S) / S, (V**3 + V * S) / S, delta_hat
        for _ in range(200):
            gamma = (n * tau * gamma_hat + delta * gamma_hat.mean()) / (n * tau + delta)
            delta = (scale + ((Z - gamma) ** 2).sum(axis=0) / 2) / (n / 2 + shape - 1)
        result[sites == site] = sigma * (Z - gamma) / np.sqrt(delta) + alpha
    return result


def test_combat_matches_its_equations_and_leaves_a_new_site_alone():
    rng, sites = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [8, 15, 30, 4])
    X = rng.normal(size=(57, 25)) * (1 + sites[:, None] / 2) + rng.normal(size=(4, 25))[sites]
    subjects, seen = pd.DataFrame({"site": sites.astype(str)}), sites < 3
    ours = Harmonise.fit(X[seen], subjects[seen]).transform(X, subjects)
    assert ours[seen] == pytest.approx(literal_combat(X[seen], sites[seen]))
    assert (ours[~seen] == X[~seen]).all()


def test_separate_fits_are_put_on_one_scale_for_transfer():
    labels, second = np.arange(60) % 2, (np.arange(60) >= 30)[:, None]
    values = np.random.default_rng(0).normal(size=(60, 2)) + 4 * labels[:, None]
    causal = {"noise_variance": np.where(second, 0.1 + 0.03 * values, 0.5 + 0.01 * values)}
    subjects = subject_table(labels, partition=np.repeat(["train", "holdout"], 30))
    analysis = analysis_of(
        "noise_variance", "forward_svm", protocol="transfer", train="c", two_step={"transfer": "refit"}
    )
    predictions = predict(analysis, make_dataset(analysis, subjects, Materials(Regional(None, causal)))).predictions
    assert (predictions["predicted"] == predictions["group"]).mean() > 0.9
