import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from fmridx.scores.comparison import compare
from fmridx.scores.metrics import roc, summarise
from fmridx.scores.participants import participants_table
from fmridx.scores.probabilities import probability_scores
from fmridx.scores.scored import Scored
from fmridx.scores.significance import corrected
from fmridx.stats.multiple import holm
from fmridx.stats.ttest import t_statistic
from tests.cohorts import subject_table


def predictions(rng, shift=1.0, patients=25, controls=45):
    labels = np.array([1] * patients + [0] * controls)
    return subject_table(labels, repeat=0, score=(rng.normal(size=len(labels)) + shift * (labels - 0.5)).round(1))


def test_metrics_match_scikit_learn():
    table = predictions(np.random.default_rng(0))
    row, y, called = summarise(table, False, cross_validated=False), table["label"], table["score"] > 0
    assert row["accuracy"] == pytest.approx(metrics.accuracy_score(y, called))
    assert row["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, called))
    assert row["sensitivity"] == pytest.approx(metrics.recall_score(y, called))
    assert row["specificity"] == pytest.approx(metrics.recall_score(y, called, pos_label=0))
    assert row["precision"] == pytest.approx(metrics.precision_score(y, called))
    assert row["auc"] == row["pooled_auc"] == pytest.approx(metrics.roc_auc_score(y, table["score"]))
    assert row["chance"] == 45 / 70
    wilson = stats.binomtest(int((y == called).sum()), 70).proportion_ci(method="wilson")
    assert (row["accuracy_low"], row["accuracy_high"]) == pytest.approx(wilson, abs=1e-3)
    assert metrics.auc(*roc(Scored.of(table)).to_numpy().T) == pytest.approx(row["auc"], abs=0.005)


def test_only_pairs_from_one_site_count():
    rng = np.random.default_rng(0)
    table = predictions(rng).assign(site=lambda t: np.where(rng.random(70) < 0.2 + 0.6 * t["label"], "A", "B"))
    table["score"] += 5 * (table["site"] == "A")
    pairs = table[table["label"] == 1].merge(table[table["label"] == 0], on="site")
    row = summarise(table, False, True)
    assert row["auc"] == pytest.approx((np.sign(pairs["score_x"] - pairs["score_y"]).mean() + 1) / 2)
    assert row["pooled_auc"] == pytest.approx(metrics.roc_auc_score(table["label"], table["score"]))
    only_site = summarise(table.assign(score=np.where(table["site"] == "A", 1, -1)), False, True)
    assert only_site["auc"] == only_site["balanced_accuracy"] == 0.5 < 0.7 < only_site["pooled_auc"]


def test_a_numbers_metrics_match_scikit_learn_and_give_no_credit_for_site():
    y, noise = np.random.default_rng(0).normal(size=(2, 60))
    table = subject_table(y, repeat=0, score=y + noise, predicted=y + noise)
    row = summarise(table, True, True)
    theirs = [
        stats.pearsonr(y, y + noise)[0],
        metrics.r2_score(y, y + noise),
        metrics.mean_absolute_error(y, y + noise),
    ]
    assert [row["r"], row["r2"], row["mae"]] == pytest.approx(theirs)
    site = np.arange(60) // 30
    row = summarise(
        table.assign(site=site, label=y + 9 * site, score=9 * site + noise, predicted=9.0 * site), True, True
    )
    assert abs(row["r"]) < 0.3 and row["r2"] <= 0


def test_identical_repeats_do_not_narrow_an_interval_and_twins_count_once():
    table = predictions(np.random.default_rng(0))
    once = summarise(table, False, True)["auc_low"]
    assert summarise(pd.concat([table, table.assign(repeat=1)]), False, True)["auc_low"] == pytest.approx(once)
    twins = pd.concat([table, table.assign(subject=table["subject"] + "twin")])
    assert summarise(twins, False, True)["auc_low"] == pytest.approx(once, abs=0.01)


def test_the_auc_interval_and_the_paired_test_keep_their_level():
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / np.sqrt(2))
    pairs = [(predictions(rng), predictions(rng)) for _ in range(200)]
    rows = pd.DataFrame(summarise(first, False, False) for first, _ in pairs)
    assert 0.92 <= np.mean((rows["auc_low"] < truth) & (truth < rows["auc_high"])) <= 0.99
    compared = pd.DataFrame([compare(*(Scored.of(one, False, False) for one in pair)) for pair in pairs])
    assert (compared[["auc_gain_p", "balanced_accuracy_gain_p"]] < 0.05).mean().between(0.015, 0.09).all()
    assert compared["auc_gain"][0] == pytest.approx(rows["auc"][0] - summarise(pairs[0][1], False, False)["auc"])


def test_the_correction_keeps_its_level_and_beats_holms_on_alike_tests():
    rng = np.random.default_rng(0)

    def p_values(shift, shuffles):
        draws = rng.normal(size=(100, 1)) + 0.5 * rng.normal(size=(100, 3))
        draws[0] += shift
        tests = [
            {"permutation_auc": d[0], "shuffled_aucs": d[1 : 1 + n]} for d, n in zip(draws.T, shuffles, strict=True)
        ]
        tests = [t | {"p": np.mean(np.r_[True, t["shuffled_aucs"] >= t["permutation_auc"]])} for t in tests]
        return corrected(tests).min(), holm(np.array([test["p"] for test in tests])).min()

    for shuffles in ([99, 99, 99], [99, 20, 40]):
        assert np.mean([p_values(0, shuffles)[0] <= 0.05 for _ in range(500)]) <= 0.07
    ours, holms = np.mean([np.array(p_values(2, [99] * 3)) <= 0.05 for _ in range(300)], axis=0)
    assert ours > holms + 0.05


def test_probability_scores_match_scikit_learn_and_bayes():
    table = predictions(np.random.default_rng(0)).assign(probability=lambda t: 1 / (1 + np.exp(-2 * t["score"])))
    own, rare, rates = probability_scores(table, None), probability_scores(table, 0.1), summarise(table, False, False)
    assert own["brier"] == pytest.approx(metrics.brier_score_loss(table["label"], table["probability"]))
    slope = LogisticRegression(C=1e9, tol=1e-9).fit(2 * table[["score"]], table["label"]).coef_[0, 0]
    assert own["calibration_slope"] == pytest.approx(slope, abs=1e-3)
    hits, alarms = 0.1 * rates["sensitivity"], 0.9 * (1 - rates["specificity"])
    assert rare["ppv"] == pytest.approx(hits / (hits + alarms)) and own["ppv"] == pytest.approx(rates["precision"])


def test_the_participants_table_tests_within_site_and_sees_a_wider_spread():
    rng, site = np.random.default_rng(0), np.arange(200) // 100
    labels = (np.arange(200) % 5 == 0) ^ site
    columns = {"age": rng.normal(10 + 20 * site), "motion": rng.normal(5, 1 + 2 * labels), "iq": rng.normal(size=200)}
    subjects = subject_table(labels, site=site.astype(str), sex=rng.choice(["F", "M", ""], 200), **columns)
    table = participants_table(subjects, ["age", "sex", "motion", "absent"], ["IQ"]).set_index("variable")
    assert (table["p"] < 0.05).to_dict() == dict(n=False, age=False, sex=False, motion=True, site=True, iq=False)
    assert table["role"]["iq"] == "described" and table["missing"]["sex"] == str((subjects["sex"] == "").sum())
    binary = subjects.assign(site="A", age=1.0 * (subjects["iq"] > 0))
    student = stats.ttest_ind(binary["age"][labels == 1], binary["age"][labels == 0]).pvalue
    assert participants_table(binary, ["age"], [])["p"][1] == pytest.approx(student)
    assert participants_table(subjects.assign(label=np.nan), ["age"], [])["p"].isna().all()


def test_the_t_statistic_matches_scipy():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 4)), rng.integers(2, size=30)
    X[:3, 0] = np.nan
    assert t_statistic(X, y) == pytest.approx(stats.ttest_ind(X[y == 1], X[y == 0], nan_policy="omit").statistic)
    assert t_statistic(np.full((30, 1), 0.1), y) == 0


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
