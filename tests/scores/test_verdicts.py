"""The verdict on a few cohorts of each kind. `benchmarks/verdicts.py` draws hundreds."""

import numpy as np
import pandas as pd
import pytest

from fmridx.methods.analysis import Recipe, Task
from fmridx.predictions.held_out import predict
from fmridx.scores.judgement import judge
from fmridx.scores.results import Result
from fmridx.scores.robustness import subset_scores
from fmridx.scores.significance import tests_of as run_tests
from tests.cohorts import analysis_of, noise_dataset
from tests.scores import situations
from tests.scores.situations import NO_EFFECT, TRUE_EFFECT, judged

ONE_FAMILY_OF_PATIENTS_A_SITE = {
    "site": np.arange(60) // 12,
    "family": [f"{i // 12}-{i % 2 or 2 + i % 3}" for i in range(60)],
}


@pytest.mark.parametrize("situation", NO_EFFECT, ids=lambda situation: situation.__name__)
def test_it_is_not_fooled(situation):
    assert [judged(situation, seed).outcome for seed in range(4)].count("separates") <= 1


@pytest.mark.parametrize("seed", [10, 43])
def test_a_confound_too_faint_to_see_in_the_scores_must_still_be_allowed_for(seed):
    result = judged(situations.features_follow_motion_faintly, seed)
    assert result.scores["p"] <= 0.05 < result.scores["p_beyond_covariates"] and result.outcome != "separates"


@pytest.mark.parametrize(
    ("situation", "seed"), [(situations.features_follow_motion, 66), (situations.features_follow_motion_faintly, 94)]
)
def test_a_few_great_movers_do_not_pass_for_an_effect_beyond_motion(situation, seed):
    assert judged(situation, seed).outcome != "separates"


@pytest.mark.parametrize("seed", [4, 25, 34])
def test_a_close_p_is_decided_by_a_second_repeat_of_the_shuffles(seed, monkeypatch):
    assert judged(situations.a_true_effect, seed).outcome == "separates"
    monkeypatch.setattr("fmridx.scores.significance.CLOSE", (0, 0))
    assert judged(situations.a_true_effect, seed).outcome == "no_evidence"


@pytest.mark.parametrize("situation", TRUE_EFFECT, ids=lambda situation: situation.__name__)
def test_a_true_effect_is_found(situation):
    assert [judged(situation, seed).outcome for seed in range(6)].count("separates") >= 4


@pytest.mark.parametrize(
    ("situation", "named"),
    [
        (situations.wider_spread_of_age, "follow age"),
        (situations.lengths_differ, "from scan length alone"),
        (situations.stated_trs_differ, "from repetition time alone"),
        (situations.each_group_lacks_another_region, "from empty regions alone"),
    ],
)
def test_a_confound_is_named(situation, named):
    result = judged(situation, 0)
    assert result.outcome == "confounded" and named in result.verdict


@pytest.mark.parametrize(
    ("columns", "outcome"), [({"site": np.arange(60) % 2}, "confounded"), (ONE_FAMILY_OF_PATIENTS_A_SITE, "untested")]
)
def test_nothing_is_concluded_where_sites_are_groups_or_nothing_can_be_shuffled(columns, outcome):
    result = judged(situations.a_true_effect, 0, subjects=pd.DataFrame(columns))
    assert result.outcome == outcome and result.verdict.startswith("Nothing can be concluded")


@pytest.mark.parametrize(("column", "controls"), [("severity", 0), ("severity", 2), ("sex", 0)])
def test_a_covariate_that_only_patients_have_is_no_confound(column, controls):
    rng = np.random.default_rng(1)
    y, subjects = situations.people(rng, 100)
    subjects["severity"] = rng.normal(14, 4, 100).round()
    subjects[column] = subjects[column].where((y == 1) | (subjects.index < 2 * controls))
    result = judged(lambda rng: situations.following(rng, y, subjects, y, strength=1), 0)
    assert result.outcome == "separates"
    assert f"{column.title()} is unknown for {50 - controls} of 100 subjects, and could not be checked" in str(result)


def test_a_covariate_that_few_have_is_not_said_to_be_allowed_for():
    subjects = situations.features_follow_motion(np.random.default_rng(0))["subjects"]
    subjects["motion"] = subjects["motion"].where(subjects.index < 12)
    verdict = str(judged(situations.features_follow_motion, 0, subjects=subjects))
    assert "told from age and sex (" in verdict and "for 48 of 60 subjects, and could not be checked" in verdict


def test_the_p_value_belongs_to_the_printed_score():
    for seed in range(4):
        scores = judged(situations.each_site_has_its_own_effect, seed).scores
        assert scores["permutation_auc"] == pytest.approx(scores["auc"]) and (scores["p"] > 0.3 or scores["auc"] > 0.5)


def test_a_null_result_says_what_it_cannot_rule_out_and_what_went_unchecked():
    result = judged(situations.pure_noise, 1, subjects=None, classifier="forward_svm", permutations=99)
    assert (
        result.outcome == "no_evidence"
        and f"cannot rule out an AUC of up to {result.scores['auc_high']:.2f}" in result.details
    )
    assert "head motion are unknown" in result.details
    assert (
        result.scores["shuffles"] < 99
        and "p > 0.05, so the test stopped" in result.details
        and "p =" not in result.details
    )


def result_of(data, name="a", primary=True, shuffles=39):
    analysis, task = analysis_of(), Task("c", name, Recipe(analysis_of(), ()), shuffles=shuffles, primary=primary)
    result = Result(task, predict(analysis, data).predictions, data.subjects)
    result.test = run_tests(analysis, lambda: data, result.scored, (), shuffles)
    return result


def tables(results, subsets=None):
    return judge(results, results[:1], [], {"c": subsets or {}}, {"c": True}, {"auc": 0.7, "r": 0.3})


def test_a_failed_primary_analysis_does_not_speak_for_the_others():
    null, real = noise_dataset(1, 20, 20), noise_dataset(1, 20, 20, shift=2)
    (verdict,) = tables([result_of(null), result_of(real, "b", primary=False)])["verdicts"].itertuples()
    assert verdict.verdict.startswith("The primary analysis gives no good evidence")
    assert "Of the other analyses, b passed the corrected test." in verdict.details
    assert tables([result_of(real, shuffles=9)])["verdicts"]["outcome"][0] == "untested"


@pytest.mark.parametrize("only_in_movers", [True, False])
def test_the_low_motion_variant_overturns_an_effect_that_only_movers_have(only_in_movers):
    data = noise_dataset(0, 60, 60, columns=10)
    motion = np.random.default_rng(1).uniform(0, 0.4, 120)
    data.subjects = data.subjects.assign(motion=motion, partition="train")
    data.features["correlation"][:, 0] += data.subjects["label"] * (6 * (motion > 0.22) if only_in_movers else 1.5)
    found = tables([result_of(data)], subset_scores(analysis_of(), data, True, True))
    assert found["verdicts"]["outcome"][0] == "separates"
    assert ("low motion overturns" in found["verdicts"]["details"][0]) == only_in_movers
    assert found["learning"]["training_size"].tolist() == pytest.approx([24, 48, 72, 96], abs=1)
    assert found["learning"]["auc"].iloc[0] < found["learning"]["auc"].iloc[-1]
