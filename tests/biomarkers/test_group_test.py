import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fmridx.biomarkers.group_test import GroupTest, GroupTests
from fmridx.stats.welch import z_score
from tests.biomarkers.planted import null_subjects
from tests.cohorts import subject_table


def unadjusted(subjects, shuffles=19, seed=0):
    return GroupTest(subjects, np.zeros((len(subjects), 0)), shuffles, seed)


def test_without_covariates_or_relatives_it_is_welchs_test():
    rng, y = np.random.default_rng(0), np.arange(30) < 9
    X = rng.normal(size=(30, 300)) * (1 + y[:, None]) + 0.5 * y[:, None]
    table, welch = unadjusted(subject_table(y))(X).table, stats.ttest_ind(X[y], X[~y], equal_var=False)
    assert np.allclose(table["t"], welch.statistic) and np.allclose(table["p"], welch.pvalue)
    pooled = np.sqrt((8 * X[y].var(axis=0, ddof=1) + 20 * X[~y].var(axis=0, ddof=1)) / 28)
    assert np.allclose(table["effect_size"], (X[y].mean(axis=0) - X[~y].mean(axis=0)) / pooled)


def test_like_siblings_count_as_one_subject():
    y, X = np.arange(40) < 14, np.random.default_rng(0).normal(size=(40, 5))
    means = X.reshape(20, 2, 5).mean(axis=1)
    table = unadjusted(subject_table(y, family=np.arange(40) // 2))(X).table
    assert np.allclose(table["p"], stats.ttest_ind(means[:7], means[7:], equal_var=False).pvalue)


def test_with_covariates_t_is_the_coefficient_over_its_hc2_error():
    rng, y = np.random.default_rng(0), np.arange(30) % 3 == 0
    terms, x = rng.normal(size=(30, 3)) + y[:, None], rng.normal(size=30)
    design = np.column_stack([y, np.ones(30), terms])
    solver = np.linalg.pinv(design)
    left, leverage = x - design @ solver @ x, np.diag(design @ solver)
    error = np.sqrt(np.sum(solver[0] ** 2 * left**2 / (1 - leverage)))
    assert GroupTest(subject_table(y), terms, 19, 0)(x[:, None]).table["t"][0] == pytest.approx(solver[0] @ x / error)


def test_z_has_the_p_of_its_t():
    t, freedom = np.linspace(-8, 8, 33), np.array([[8], [30], [1000]])
    assert np.allclose(z_score(t, freedom), np.sign(t) * stats.norm.isf(stats.t.sf(abs(t), freedom)), atol=0.01)


@pytest.mark.parametrize("design", ["unequal", "siblings", "families"])
def test_p_is_uniform_where_students_is_not(design):
    rng = np.random.default_rng(0)
    subjects = null_subjects(design, rng)
    y, X = subjects["label"].to_numpy(bool), rng.normal(size=(100, 8000))
    X = X * (1 + y[:, None]) if design == "unequal" else X + 2 * rng.normal(size=X.shape)[subjects["family"]]
    table = GroupTests(subjects, ["age"], 19, 0)(X).table
    assert np.mean(stats.ttest_ind(X[y], X[~y]).pvalue < 0.01) > 0.016
    assert 0.005 < np.mean(table["p"] < 0.01) < 0.014 and 0.005 < np.mean(table["unadjusted_p"] < 0.01) < 0.014


@pytest.mark.parametrize("column", ["age", "time_points", "site"])
def test_a_confound_is_found_only_without_adjustment(column):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    cause = y + rng.normal(size=80) > 0.5
    subjects = subject_table(y, **{column: cause.astype(str) if column == "site" else 100.0 + cause})
    table = GroupTests(subjects, ["age"], 99, 0)(rng.normal(size=(80, 20)) + 9 * cause[:, None]).table
    assert table["unadjusted_p_fdr"].max() < 0.05 < table[["p_fdr", "p_permutation"]].min(axis=None)


def test_a_region_that_one_sites_patients_lack_is_no_finding():
    rng, y, site = np.random.default_rng(0), np.arange(120) % 2, np.arange(120) < 60
    X = rng.normal(size=(120, 50)) + 10 * site[:, None]
    X[site & (y == 1) & (rng.random(120) < 0.7)] = np.nan
    X[:, 0] += 2 * y
    table = GroupTests(subject_table(y, site=site.astype(str)), [], 99, 0).adjusted(X).table
    assert (
        np.flatnonzero(table["p_fdr"] < 0.05).tolist() == np.flatnonzero(table["p_permutation"] < 0.05).tolist() == [0]
    )


def test_what_cannot_be_tested_has_a_p_of_one():
    y, X = np.arange(20) % 2, np.random.default_rng(0).normal(size=(20, 3))
    X[:, 0], X[:, 1] = 5, np.nan
    tests = GroupTests(subject_table(y, time_points=100 + 50 * y), [], 19, 0)
    with pytest.warns(UserWarning, match="cannot be compared"):
        tests.adjusted.warn_if_impossible("c")
    table = tests(X).table
    assert (table[["p", "p_permutation"]] == 1).all(axis=None)
    assert (table["unadjusted_p"] == 1).tolist() == [True, True, False]
    assert unadjusted(subject_table(np.arange(20) == 0))(X).table["p"].eq(1).all()
    assert isinstance(tests(X[:, :0]).table, pd.DataFrame)
