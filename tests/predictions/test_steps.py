import numpy as np
import pytest
from fmridx.predictions.evaluate import evaluate
from fmridx.predictions.logistic import fit_dual
from fmridx.study.analyses import analysis
from nilearn.connectome import ConnectivityMeasure
from scipy.stats import zscore
from sklearn.covariance import LedoitWolf
from sklearn.linear_model import LinearRegression, LogisticRegression

from fmridx.features import covariance
from fmridx.files import write_table
from fmridx.predictions import steps
from fmridx.predictions.dataset import load_dataset
from tests.cohorts import SETTINGS, simulated_study, subject_table


@pytest.fixture(scope="module")
def series():
    return [zscore(one) for one in simulated_study(0, subjects=20, length=60)[1]]


def nilearn(kind, series, **options):
    return ConnectivityMeasure(kind=kind, standardize=False, **options).fit_transform(series)


def test_correlations_match_numpy_and_nilearn(series):
    assert covariance.from_pairs(covariance.correlation(series[0])) == pytest.approx(np.corrcoef(series[0].T))
    theirs = nilearn("partial correlation", series, cov_estimator=LedoitWolf())
    assert covariance.from_pairs(covariance.partial_correlation(series[0])) == pytest.approx(theirs[0])


def test_tangent_matches_nilearn(series):
    ours = steps.tangent(np.array([covariance.shrunk_correlation(one) for one in series]), np.ones(20, bool))
    theirs = np.array([covariance.to_pairs(matrix) for matrix in nilearn("tangent", series)])
    assert np.abs(ours - theirs).max() < 0.1 * theirs.std()
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999


def test_an_empty_region_or_a_short_run_makes_no_outlier(series):
    damaged = [one.copy() for one in series]
    damaged[0][:, 2], damaged[1] = np.nan, damaged[1][:6]
    values = steps.tangent(np.array([covariance.shrunk_correlation(one) for one in damaged]), np.ones(20, bool))
    lengths = np.linalg.norm(values, axis=1)
    assert np.isfinite(values).all()
    assert lengths[0] < lengths[2:].max()


def test_adjustment_matches_least_squares_and_an_unseen_site_counts_as_average():
    rng = np.random.default_rng(0)
    site, age, train = np.arange(60) // 20, rng.normal(size=60), np.arange(60) < 40
    nuisance = np.column_stack([np.eye(3)[site], age])
    X = rng.normal(size=(60, 4)) + (3 * site + age)[:, None]
    fitted = LinearRegression().fit(nuisance[train][:, [0, 3]], X[train])
    as_seen = np.column_stack([np.where(train, site == 0, 0.5), age])
    assert steps.adjust(X, nuisance, train) == pytest.approx(X - fitted.predict(as_seen) + X[train].mean(axis=0))


@pytest.mark.parametrize("columns", [3, 200])
def test_the_dual_solver_matches_scikit_learn(columns):
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(50, columns)) / columns**0.5, rng.integers(2, size=50), rng.integers(3, size=50)
    costs = weights[:, None] * np.array([1.0, 100.0])
    for C, dual in zip((1, 100), fit_dual(X @ X.T, y, costs).T, strict=True):
        theirs = LogisticRegression(C=C, fit_intercept=False, tol=1e-10, max_iter=5000).fit(X, y, weights)
        assert X.T @ dual == pytest.approx(theirs.coef_[0], abs=5e-3)


def test_separate_fits_are_put_on_one_scale_for_transfer(tmp_path):
    rng, files = np.random.default_rng(0), {"subjects": [], "causal": [], "regions": tmp_path / "regions.tsv"}
    files["regions"].write_text("label\tname\tx\ty\tz\n1\ta\t\t\t\n2\tb\t\t\t\n")
    for name, (centre, spread) in {"one": (0.5, 0.01), "two": (0.1, 0.03)}.items():
        labels = np.arange(30) % 2
        write_table(tmp_path / f"{name}.tsv", subject_table(labels))
        values = centre + spread * (rng.normal(size=(30, 2)) + 4 * labels[:, None])
        np.savez(tmp_path / f"{name}.npz", noise_variance=values)
        files["subjects"].append(tmp_path / f"{name}.tsv")
        files["causal"].append(tmp_path / f"{name}.npz")
    parts = [("one", "all", "train"), ("two", "all", "holdout")]
    data = load_dataset(analysis(["noise_variance"], "forward_svm"), parts, files, {"refit": True})
    predictions, _ = evaluate(data, "forward_svm", "transfer", SETTINGS)
    assert (predictions["predicted"] == predictions["group"]).mean() > 0.9
