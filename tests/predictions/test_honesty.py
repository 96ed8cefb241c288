"""A held-out subject's label never reaches its score, and null cohorts score at chance."""

import numpy as np
import pytest
from fmridx.predictions.evaluate import evaluate
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from fmridx.predictions.permutations import leakage_audit, permutation_test
from fmridx.predictions.splits import PROTOCOLS
from fmridx.scores.metrics import summarise
from fmridx.stats.covariates import encode
from fmridx.stats.shuffles import shuffled_rows
from tests.cohorts import SETTINGS, noise_dataset, series_dataset, simulated_study, subject_table

CLASSIFIERS = ["forward_svm", "logistic"]
PERMUTE = SETTINGS | {"permutations": 19, "folds": 3}


def scores(subjects, series, features, classifier, protocol):
    data = series_dataset(subjects, series, features)
    data.nuisance = encode(subjects, ["site", "age"]).to_numpy()
    return evaluate(data, classifier, protocol, SETTINGS)[0].set_index("subject")["score"]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("protocol", ["loo", "leave_site_out", "holdout"])
def test_flipping_a_held_out_label_leaves_its_score(classifier, protocol):
    subjects, series = simulated_study(0, subjects=20)
    subjects["partition"] = ["holdout"] * 4 + ["train"] * 16
    before = scores(subjects, series, "tangent", classifier, protocol)
    subjects.loc[0, "label"] = 1 - subjects.loc[0, "label"]
    after = scores(subjects, series, "tangent", classifier, protocol)
    assert after["s0"] == before["s0"] != 0
    assert (after != before).any() == (protocol != "holdout")


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("features", ["tangent", "correlation"])
def test_under_transfer_one_scan_moves_no_other_score(classifier, features):
    subjects, series = simulated_study(0)
    subjects["partition"] = ["holdout"] * 8 + ["train"] * 32
    before = scores(subjects, series, features, classifier, "transfer")
    series[0] = np.random.default_rng(0).normal(size=series[0].shape)
    series[0][:, 1] = np.nan
    moved = scores(subjects, series, features, classifier, "transfer") != before
    assert moved[moved].index.tolist() == ["s0"]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(("patients", "controls", "protocol"), [(10, 10, "loo"), (7, 13, "loo"), (10, 30, "kfold")])
def test_null_cohorts_average_chance_and_the_intervals_cover_it(classifier, patients, controls, protocol):
    rows = [
        summarise(evaluate(noise_dataset(seed, patients, controls), classifier, protocol, SETTINGS)[0], True)
        for seed in range(40)
    ]
    for metric in ("balanced_accuracy", "auc"):
        assert np.mean([row[metric] for row in rows]) == pytest.approx(0.5, abs=0.07)
        assert np.mean([row[f"{metric}_low"] <= 0.5 <= row[f"{metric}_high"] for row in rows]) >= 0.85
    assert 0.3 < np.mean([row["sensitivity"] for row in rows]) < 0.7


def test_logistic_finds_the_smaller_group():
    row = summarise(evaluate(noise_dataset(0, 35, 105, shift=1.2), "logistic", "kfold", SETTINGS)[0], True)
    assert min(row["sensitivity"], row["specificity"]) > 0.65


def test_a_useless_feature_set_does_not_spoil_a_useful_one():
    data = noise_dataset(0, 60, 60, columns=10, shift=1.0)
    alone = summarise(evaluate(data, "logistic", "kfold", SETTINGS)[0], True)["auc"]
    data.features["causal"] = np.random.default_rng(1).normal(size=(120, 500))
    assert summarise(evaluate(data, "logistic", "kfold", SETTINGS)[0], True)["auc"] > alone - 0.02 > 0.75


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_threads_change_nothing(classifier):
    def run(threads):
        with threadpool_limits(threads):
            return evaluate(noise_dataset(0, 15, 15, shift=1), classifier, "kfold", SETTINGS)[0]

    assert run(1).equals(run(2))


def test_permutations_keep_their_error_rate_even_if_sites_differ():
    def p(seed):
        subjects, series = simulated_study(seed, subjects=30, effect=0, confound="site", regions=5)
        own_draws = PERMUTE | {"seed": seed}  # every cohort has the same labels, so one seed is one draw of folds
        return permutation_test(series_dataset(subjects, series, "correlation"), "logistic", own_draws)["p"]

    found = np.array([p(seed) for seed in range(60)])
    assert np.mean(found <= 0.05) <= 0.12
    assert 0.4 < found.mean() < 0.65


def test_permutations_find_an_effect_and_stop_early_without_one():
    real = permutation_test(noise_dataset(0, 20, 20, shift=2), "forward_svm", PERMUTE)
    null = permutation_test(noise_dataset(0, 20, 20), "forward_svm", PERMUTE | {"permutations": 99})
    assert (real["p"], real["shuffles"]) == (0.05, 19)
    assert null["p"] > 0.05 and null["shuffles"] < 99


def test_the_audit_shows_what_selecting_on_everyone_invents():
    audit = leakage_audit(noise_dataset(0, 20, 20, columns=2000), "forward_svm", SETTINGS)
    assert min(audit.values()) > 0.8


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from("AB"), st.integers(0, 12)), min_size=6, max_size=40))
def test_families_stay_together_and_shuffles_stay_within_site(people):
    labels, sites, families = zip(*people, strict=True)
    subjects = subject_table(labels, site=sites, family=list(map(str, families)))
    for protocol in ("kfold", "loo", "leave_site_out"):
        (folds,) = PROTOCOLS[protocol](subjects, SETTINGS)
        assert subjects.assign(fold=folds).groupby("family")["fold"].nunique().max() == 1
    for rows in shuffled_rows(subjects, 3, 0):
        assert sorted(rows) == list(range(len(subjects)))
        assert subjects["site"][rows].tolist() == list(sites)
        assert subjects.assign(came_from=np.array(families)[rows]).groupby("family")["came_from"].nunique().max() == 1


def test_folds_are_stratified_by_site_and_group_and_differ_by_repeat():
    subjects, _ = simulated_study(0, subjects=60)
    first, second = PROTOCOLS["kfold"](subjects, SETTINGS | {"kfold": {"folds": 5, "repeats": 2}})
    assert set(subjects.assign(fold=first).value_counts(["site", "label", "fold"])) == {3}
    assert (first != second).any()
