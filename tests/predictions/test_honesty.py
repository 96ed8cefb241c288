"""A held-out subject's label never reaches its score, and null cohorts score at chance."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from fmridx.predictions.held_out import predict
from fmridx.predictions.permutations import leakage_audit, shuffled_scores
from fmridx.predictions.splits import inner_folds, splits
from fmridx.scores.metrics import summarise
from fmridx.stats.shuffles import shuffled_rows
from tests.cohorts import analysis_of, noise_dataset, series_dataset, simulated_study, subject_table

CLASSIFIERS = ["forward_svm", "logistic"]
OWN = {"import": "sklearn.linear_model.LogisticRegression", "params": {}, "grid": {"C": [0.1, 10]}}


def scores(subjects, series, features, classifier, protocol, **settings):
    analysis = analysis_of(features, classifier, protocol=protocol, adjust=["site", "age"], harmonise=True, **settings)
    predictions = predict(analysis, series_dataset(subjects, series, features)).predictions
    return predictions.set_index("subject")[["score", "probability", "predicted"]]


def summary(data, classifier="logistic", **settings):
    return summarise(predict(analysis_of("correlation", classifier, **settings), data).predictions, False, True)


@pytest.mark.parametrize("classifier", [*CLASSIFIERS, OWN], ids=[*CLASSIFIERS, "own"])
@pytest.mark.parametrize("protocol", ["loo", "leave_site_out", "holdout"])
def test_flipping_a_held_out_label_leaves_its_score_and_probability(classifier, protocol):
    subjects, series = simulated_study(0, subjects=20)
    subjects["partition"] = ["holdout"] * 4 + ["train"] * 16
    before = scores(subjects, series, "tangent", classifier, protocol, repeats=1)
    subjects.loc[0, ["label", "group"]] = [0, "well"]
    after = scores(subjects, series, "tangent", classifier, protocol, repeats=1)
    assert after.loc["s0"].equals(before.loc["s0"]) and after["score"]["s0"] != 0
    assert after.equals(before) == (protocol == "holdout")


@pytest.mark.parametrize("protocol", ["kfold", "loo", "leave_site_out"])
def test_changing_a_held_out_number_moves_no_part_of_its_prediction(protocol):
    subjects, series = simulated_study(0, subjects=20)
    before = scores(subjects.assign(label=subjects["motion"]), series, "tangent", "ridge", protocol, target="motion")
    changed = subjects.assign(label=subjects["motion"].mask(subjects.index == 0, 50))
    after = scores(changed, series, "tangent", "ridge", protocol, target="motion")
    assert after.loc["s0"].equals(before.loc["s0"]) and not after.equals(before)


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize("features", ["tangent", "correlation"])
def test_under_transfer_one_scan_moves_no_other_score(classifier, features):
    subjects, series = simulated_study(0)
    subjects["partition"] = ["holdout"] * 8 + ["train"] * 32
    before = scores(subjects, series, features, classifier, "transfer")["score"]
    series[0] = np.random.default_rng(0).normal(size=series[0].shape)
    series[0][:, 1] = np.nan
    moved = scores(subjects, series, features, classifier, "transfer")["score"] != before
    assert moved[moved].index.tolist() == ["s0"]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(("patients", "controls", "protocol"), [(7, 13, "loo"), (10, 30, "kfold")])
def test_null_cohorts_average_chance_and_the_intervals_cover_it(classifier, patients, controls, protocol):
    cohorts = [noise_dataset(seed, patients, controls) for seed in range(40)]
    rows = [summary(data, classifier, protocol=protocol, repeats=1) for data in cohorts]
    for metric in ("balanced_accuracy", "auc"):
        assert np.mean([row[metric] for row in rows]) == pytest.approx(0.5, abs=0.07)
        assert np.mean([row[f"{metric}_low"] <= 0.5 <= row[f"{metric}_high"] for row in rows]) >= 0.85
    assert 0.3 < np.mean([row["sensitivity"] for row in rows]) < 0.7


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_without_an_effect_probabilities_stay_near_the_prevalence(classifier):
    analysis = analysis_of("correlation", classifier)
    found = [predict(analysis, noise_dataset(seed, 20, 60)).predictions["probability"] for seed in range(8)]
    assert np.mean(np.abs(np.array(found) - 0.25)) < 0.03


def test_probabilities_are_calibrated_and_follow_the_prevalence():
    data = noise_dataset(0, 150, 250, columns=30, shift=0.8)
    usual, rare = (predict(analysis_of(prevalence=share), data).predictions for share in (None, 0.05))
    for _, third in usual.groupby(usual["probability"].rank() // 134):
        assert third["probability"].mean() == pytest.approx(third["label"].mean(), abs=0.07)
    odds_ratio = (rare["probability"] / (1 - rare["probability"])) / (usual["probability"] / (1 - usual["probability"]))
    assert odds_ratio.to_numpy() == pytest.approx(0.05 / 0.95 / (150 / 250))


def test_logistic_finds_the_smaller_group():
    row = summary(noise_dataset(0, 35, 105, shift=1.2))
    assert min(row["sensitivity"], row["specificity"]) > 0.65


def test_a_useless_feature_set_does_not_spoil_a_useful_one():
    data = noise_dataset(0, 60, 60, columns=10, shift=1.0)
    alone = summary(data)["auc"]
    data.features["causal"] = np.random.default_rng(1).normal(size=(120, 500))
    data.columns += [("causal", k, k) for k in range(500)]
    assert summary(data)["auc"] > alone - 0.02 > 0.75


def test_the_pattern_shows_the_signal_and_not_the_feature_that_cancels_noise():
    data, rng = noise_dataset(0, 100, 100, columns=20), np.random.default_rng(1)
    X, shared = data.features["correlation"], 3 * rng.normal(size=200)
    X[:, 0], X[:, 1] = 0.3 * X[:, 0] + 3 * data.subjects["label"] + shared, shared
    pattern = predict(analysis_of(), data).pattern.set_index("source")
    assert pattern.index[0] == "0" and pattern["stability"]["0"] == 1
    assert abs(pattern["pattern"]["1"]) < 0.2 < 0.4 < pattern["pattern"]["0"]


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_threads_change_nothing(classifier):
    def run(threads):
        with threadpool_limits(threads):
            return predict(analysis_of("correlation", classifier), noise_dataset(0, 15, 15, shift=1)).predictions

    assert run(1).equals(run(2))


@pytest.mark.parametrize(("classifier", "target"), [("logistic", None), ("forward_svm", None), ("ridge", "y")])
def test_each_shuffle_scores_as_a_run_on_those_labels_would(classifier, target):
    data, analysis = (
        noise_dataset(0, 9, 9, shift=1),
        analysis_of("correlation", classifier, protocol="loo", target=target),
    )
    labellings = data.subjects["label"].to_numpy()[shuffled_rows(data.subjects, 3, 0)]
    for labels, found in zip(labellings, shuffled_scores(analysis, data, labellings), strict=True):
        alone = predict(replace(analysis, repeats=1), replace(data, subjects=data.subjects.assign(label=labels)))
        assert found == pytest.approx(alone.predictions["score"].to_numpy(), abs=0.03)


def test_the_audit_shows_what_selecting_on_everyone_invents():
    audit = leakage_audit(analysis_of("correlation", "forward_svm"), noise_dataset(0, 20, 20, columns=2000))
    assert min(audit.values()) > 0.8


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from("AB"), st.integers(0, 12)), min_size=6, max_size=40))
def test_families_stay_together_and_shuffles_stay_within_site(people):
    labels, sites, families = zip(*people, strict=True)
    subjects = subject_table(labels, site=sites, family=list(map(str, families)))
    for protocol in ("kfold", "loo", "leave_site_out"):
        for split in splits(analysis_of(protocol=protocol), subjects, 0):
            assert set(subjects["family"][split.train]).isdisjoint(subjects["family"][split.test])
    inner = inner_folds(np.array(labels, int), 5, np.array(families))
    assert subjects.assign(fold=inner).groupby("family")["fold"].nunique().max() == 1
    for rows in shuffled_rows(subjects, 3, 0):
        assert sorted(rows) == list(range(len(subjects)))
        assert subjects["site"][rows].tolist() == list(sites)
        assert subjects.assign(came_from=np.array(families)[rows]).groupby("family")["came_from"].nunique().max() == 1


def test_folds_are_stratified_by_site_and_group_and_differ_by_repeat():
    subjects, _ = simulated_study(0, subjects=60)
    first, second = (splits(analysis_of(), subjects, repeat) for repeat in (0, 1))
    assert {count for split in first for count in subjects[split.test].value_counts(["site", "label"])} == {3}
    assert (first[0].test != second[0].test).any()


def test_inner_folds_are_scikit_learns_for_many_labellings_at_once():
    labellings = np.random.default_rng(0).integers(2, size=(20, 43))
    for labels, folds in zip(labellings, inner_folds(labellings, 5), strict=True):
        for fold, (_, held) in enumerate(StratifiedKFold(5).split(labels, labels)):
            assert np.flatnonzero(folds == fold).tolist() == held.tolist()
