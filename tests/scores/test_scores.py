import numpy as np
import pandas as pd
import pytest
from fmridx.predictions.evaluate import evaluate
from fmridx.study.analyses import analysis
from scipy import stats
from sklearn import metrics

from fmridx.scores import intervals
from fmridx.scores.comparison import compare
from fmridx.scores.metrics import roc, summarise
from fmridx.scores.tables import Result, trust_table
from fmridx.scores.verdict import verdict_table
from fmridx.stats.multiple import holm
from fmridx.stats.ttest import partial_t, t_statistic
from tests.cohorts import SETTINGS, series_dataset, simulated_study, subject_table


def predictions(rng, shift=1.0, patients=25, controls=45):
    labels = np.array([1] * patients + [0] * controls)
    return subject_table(labels, repeat=0, score=(rng.normal(size=len(labels)) + shift * (labels - 0.5)).round(1))


def test_metrics_match_scikit_learn():
    table = predictions(np.random.default_rng(0))
    row, y, called = summarise(table, cross_validated=False), table["label"], table["score"] > 0
    assert row["accuracy"] == pytest.approx(metrics.accuracy_score(y, called))
    assert row["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, called))
    assert row["sensitivity"] == pytest.approx(metrics.recall_score(y, called))
    assert row["specificity"] == pytest.approx(metrics.recall_score(y, called, pos_label=0))
    assert row["precision"] == pytest.approx(metrics.precision_score(y, called))
    assert row["auc"] == pytest.approx(metrics.roc_auc_score(y, table["score"]))
    assert row["chance"] == 45 / 70
    wilson = stats.binomtest(int((y == called).sum()), 70).proportion_ci(method="wilson")
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(wilson, abs=2e-4)
    assert metrics.auc(*roc(table).to_numpy().T) == pytest.approx(row["auc"], abs=0.005)


def test_repeats_do_not_narrow_an_interval_and_families_widen_it():
    table = predictions(np.random.default_rng(0))
    once = summarise(table, True)
    assert summarise(pd.concat([table, table.assign(repeat=1)]), True) == pytest.approx(once)
    assert summarise(table.assign(family=table.index // 2), True)["auc_low"] < once["auc_low"]


def test_the_auc_interval_and_the_paired_test_keep_their_level():
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / np.sqrt(2))
    pairs = [(predictions(rng), predictions(rng)) for _ in range(200)]
    bounds = np.array([intervals.area(metrics.roc_auc_score(a["label"], a["score"]), 25, 45, 1) for a, _ in pairs])
    assert 0.92 <= np.mean((bounds[:, 0] < truth) & (truth < bounds[:, 1])) <= 0.99
    compared = pd.DataFrame([compare(*pair, cross_validated=False) for pair in pairs])
    assert (compared[["auc_gain_p", "balanced_accuracy_gain_p"]] < 0.05).mean().between(0.015, 0.09).all()
    gain = summarise(pairs[0][0], False)["auc"] - summarise(pairs[0][1], False)["auc"]
    assert compared["auc_gain"][0] == pytest.approx(gain)


def test_t_statistics_match_scipy_and_least_squares():
    rng = np.random.default_rng(0)
    X, y, nuisance = rng.normal(size=(30, 4)), rng.integers(2, size=30), rng.normal(size=(30, 2))
    design = np.column_stack([y, np.ones(30), nuisance])
    weights, squares, *_ = np.linalg.lstsq(design, X)
    t, freedom = partial_t(X, y, nuisance)
    assert freedom == 26
    assert t == pytest.approx(weights[0] / np.sqrt(squares / 26 * np.linalg.inv(design.T @ design)[0, 0]))
    assert not partial_t(X, y, y[:, None] * 2.0)[0].any()
    X[:3, 0] = np.nan
    assert t_statistic(X, y) == pytest.approx(stats.ttest_ind(X[y == 1], X[y == 0], nan_policy="omit").statistic)
    assert t_statistic(np.full((30, 1), 0.1), y) == 0


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def verdict_of(seed, p, tests=1, primary=None, **design):
    subjects, series = simulated_study(seed, subjects=120, **design)
    scored, _ = evaluate(series_dataset(subjects, series, "tangent"), "logistic", "kfold", SETTINGS)
    results = [Result("c", f"a{k}", analysis(["tangent"], "logistic"), True, scored, "") for k in range(tests)]
    tested = {("c", f"a{k}"): {"p": own} for k, own in enumerate(np.broadcast_to(p, tests))}
    trust = trust_table(results, tested, primary)
    return verdict_table(trust, results, {"c": subjects}, ["age", "motion"], 99).iloc[0]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("confound", "p"), [("site", 0.5), ("motion", 0.01)])
def test_a_difference_in_site_or_motion_alone_is_called_out(seed, confound, p):
    verdict = verdict_of(seed, p, effect=0, confound=confound)
    assert verdict["outcome"] == "confounded"
    assert confound in verdict["verdict"]


@pytest.mark.parametrize(
    ("options", "outcome"),
    [
        ({"p": 0.01}, "separates"),
        ({"p": 0.01, "confound": "motion"}, "separates"),
        ({"p": 0.4, "effect": 0}, "no_evidence"),
        ({"p": 0.03, "tests": 3}, "no_evidence"),
        ({"p": 0.03, "tests": 3, "primary": "a1"}, "separates"),
        ({"p": 0.01, "tests": 6}, "untested"),
        ({"p": np.nan}, "untested"),
    ],
)
def test_the_verdict_follows_the_corrected_p(options, outcome):
    assert verdict_of(0, **options)["outcome"] == outcome


def test_a_failed_primary_analysis_does_not_speak_for_the_others():
    verdict = verdict_of(0, [0.4, 0.01, 0.3], tests=3, primary="a0")
    assert verdict["verdict"].startswith("The primary analysis gives no good evidence")
    assert "Of the other analyses, a1 passed the corrected test." in verdict["details"]
