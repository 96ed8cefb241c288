import inspect
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from fmridx import ForwardSVM, TwoStep, embed_lle
from fmridx.digests import series_digest
from fmridx.errors import InputError
from fmridx.limits import check_cohort
from fmridx.study.config import load_config
from fmridx.study.demands import unmet
from fmridx.study.design import Design
from fmridx.study.facts import Facts
from fmridx.study.plan import Plan
from fmridx.study.requests import entry
from fmridx.study.resources import needs
from tests.cohorts import subject_table

SCANS = np.random.default_rng(0).normal(size=(30, 40, 6))


@pytest.fixture
def facts(tmp_path):
    def make(name, first_scan=None, sites=1, family=None, **changes):
        rows = [
            {"subject": f"s{i}", "family": family or f"s{i}", "site": str(i % sites), "age": str(i)} for i in range(12)
        ]
        first = 12 * (name != "a") if first_scan is None else first_scan
        path = tmp_path / f"{next(numbers)}.npz"
        np.savez(path, digests=[series_digest(scan) for scan in SCANS[first : first + 12]], rows=range(12))
        ids = {part: f"{name}-{part}" for part in ("all", "train", "holdout")}
        files = {"scans": {part: [id] * 12 for part, id in ids.items()}, "sets": ids, "series": ids, "masks": ids}
        known = Facts(
            "series",
            True,
            True,
            2,
            100,
            100,
            0,
            0,
            str(path),
            **files,
            rows=rows,
            regions=["x", "y"],
            region_labels=[1, 2],
        )
        return replace(known, **changes)

    numbers = count()
    return make


def study(analyses=None, cohorts="ab", **settings):
    named = cohorts if isinstance(cohorts, dict) else {name: {"source": "simulated"} for name in cohorts}
    return Design(load_config({"cohorts": named, "analyses": analyses or {}, **settings}))


def test_the_default_set_suits_each_kind_of_data_and_has_a_primary_analysis(facts):
    plan = Plan(study(), {"a": facts("a", sites=3), "b": facts("b", kind="bold", n_regions=0, band_passed=True)})
    chosen = {cohort: {task.name for task in plan.chosen if task.cohort == cohort} for cohort in "ab"}
    assert chosen["a"] >= {"causal", "combined", "tangent", "covariates", "tangent_new_site"}
    assert chosen["b"] == {"lle", "pca", "original", "reho", "covariates"}
    assert [(t.cohort, t.name, t.shuffles) for t in plan.chosen if t.primary] == [
        ("a", "tangent", 999),
        ("b", "reho", 999),
    ]
    assert plan.task("b", "lle").compared_with == "reho"
    assert any("fALFF needs the unfiltered signal" in sentence for sentence in plan.skipped)


def test_a_default_analysis_that_would_take_too_long_is_left_out_with_the_reason(facts):
    large = facts("a", n_regions=1000, scans={"all": ["scan"] * 100})
    plan = Plan(study(cohorts="a"), {"a": large})
    assert "causal" not in {task.name for task in plan.chosen} and plan.lead("a").name == "tangent"
    assert any("causal" in sentence and "minutes" in sentence for sentence in plan.skipped)
    assert Plan(study({"causal": entry(["causal"], "logistic")}, "a"), {"a": large}).chosen


def test_a_classifier_that_the_seed_sways_is_repeated_most_in_a_small_cohort(facts):
    design = study({name: entry(["correlation"], name, protocol="loo") for name in ("forward_svm", "logistic")})
    plan = Plan(design, {"a": facts("a"), "b": facts("b", scans={"all": ["scan"] * 160})})
    assert [task.analysis.repeats for task in plan.chosen] == [8, 3, 1, 1]


def test_baselines_join_once_under_the_same_protocol(facts):
    design = study(
        {"one": entry(["causal"], "forward_svm", protocol="loo"), "two": entry(["tangent"], "logistic")}, "a"
    )
    added = [task.name for task in Plan(design, {"a": facts("a")}).tasks if task.added]
    assert added == ["baseline_tangent_loo", "baseline_covariates_loo", "baseline_covariates_kfold"]


TRANSFER = entry(["tangent"], "logistic", protocol="transfer", train="a")


@pytest.mark.parametrize(
    ("asked", "changes", "message"),
    [
        (entry(["lle"], "volume_lda"), {}, "no 4D scans"),
        (entry(["tangent"], "logistic", cohorts=["b"]), {"labelled": False}, "no diagnoses"),
        (entry(["causal"], "logistic", cohorts=["b"]), {"kind": "matrix"}, "need time series"),
        (entry(["tangent"], "logistic", protocol="leave_site_out"), {}, "one site"),
        (entry(["tangent"], "logistic", adjust=["iq"]), {}, "no column iq"),
        (entry(["tangent"], "ridge", target="iq"), {}, "0 values of `iq`"),
        (entry(["tangent"], "forward_svm", target="age"), {}, "is binary"),
        (entry(["tangent"], "ridge", target="age", adjust=["Age"]), {}, "cannot be adjusted for"),
        (entry(["tangent"], {"import": "nowhere.Model"}), {}, "cannot be made"),
        (entry([{"table": "absent.tsv"}], "logistic"), {}, "absent.tsv"),
        ({"model": "absent.npz"}, {}, "absent.npz does not exist"),
        (TRANSFER, {"regions": ["y", "x"]}, "regions differ"),
        (TRANSFER, {"first_scan": 11}, "shares subjects with a: s0 is s11"),
    ],
)
def test_an_analysis_that_cannot_run_is_an_error(facts, asked, changes, message):
    with pytest.raises(InputError, match=message):
        Plan(study({"asked": asked}), {"a": facts("a"), "b": facts("b", **changes)})


def test_a_family_cannot_span_a_transfer_but_an_id_may(facts):
    assert Plan(study({"asked": TRANSFER}), {"a": facts("a"), "b": facts("b")}).chosen
    with pytest.raises(InputError, match="the family Smith"):
        Plan(study({"asked": TRANSFER}), {name: facts(name, family="Smith") for name in "ab"})


def test_held_out_scans_pass_through_what_training_gave(facts):
    def scored(features, classifier="logistic", **settings):
        design = study({"asked": entry([features], classifier, cohorts=["b"], **settings)})
        return Plan(design, {name: facts(name, kind="bold") for name in "ab"}).task("b", "asked").recipe.parts[1]

    transfer = {"protocol": "transfer", "train": "a"}
    assert scored("causal", protocol="holdout").causal[0].endswith("b-train/new-b-holdout.npz")
    assert scored("causal", **transfer).causal[0].endswith("a-all/new-b-all.npz")
    assert scored("causal", **transfer, two_step={"transfer": "refit"}).causal[0].endswith("b-all/fitted.npz")
    assert "/lle/b-train/" in scored("lle", "volume_lda", protocol="holdout").volumes[0]


def test_a_variant_gets_a_new_cohort_or_new_features_only_where_it_changes_them(facts):
    variants = {"strict": {"max_motion": 0.2}, "fused": {"two_step": {"fusion": 2}}, "adjusted": {"adjust": "age"}}
    design = study({"main": entry(["causal"], "logistic", headline=True)}, "a", variants=variants)
    assert list(design.cohorts) == ["a", "a~strict"] and design.inputs["a~strict"]["max_motion"] == 0.2
    plan = Plan(design, {name: facts(name) for name in design.cohorts})
    main, (strict, fused, adjusted) = plan.task("a", "main"), plan.variants
    assert (strict.cohort, strict.analysis) == ("a~strict", main.analysis) and plan.reported == ["a"]
    assert adjusted.recipe.files == main.recipe.files != fused.recipe.files and adjusted.analysis.adjust == ("age",)
    assert study(variants={"combat": {"harmonise": True}}).variants["combat"].requests[0].analysis.harmonise
    with pytest.raises(InputError, match="variants.odd.*Did you mean `max_motion`"):
        study(variants={"odd": {"max_moton": 0.2}})


def test_contrasts_share_their_cohorts_fit(facts):
    contrasts = {"x": {"patient": "X"}, "xy": {"patient": "X", "control": "Y"}}
    cohorts = {"a": {"source": "sheet", "sheet": "s.tsv", "control": "C", "contrasts": contrasts}}
    design = study({"main": entry(["causal"], "logistic")}, cohorts)
    assert design.cohorts["a"]["patient"] == ["X", "Y"] and design.cohorts["a.xy"]["control"] == "Y"
    plan = Plan(design, {name: facts(name) for name in design.cohorts})
    assert plan.reported == ["a.x", "a.xy"] and all("/a-all/" in t.recipe.parts[0].causal[0] for t in plan.chosen)


def test_a_small_group_and_an_unknown_covariate_are_reported_together():
    problems = unmet("c", subject_table([1] * 3 + [0] * 9, age=1), ["loo", "kfold"], ["motion", "aeg"])
    assert len(problems) == 2
    assert "Did you mean `age`?" in problems[0] and "too few patients for `kfold`: 3" in problems[1]


@pytest.mark.parametrize("size", [(10_001, 116), (100, 1_201)])
def test_a_cohort_past_the_limits_is_refused_with_its_memory(size):
    with pytest.raises(InputError, match=r"would need about [\d.]+ GB"):
        check_cohort("c", *size)


def test_memory_and_time_grow_with_the_input_and_on_a_retry(facts):
    small, large = (needs("two_step", study().config, [facts("a", n_regions=m)], None) for m in (100, 1000))
    assert large.memory(1, 1) > small.memory(1, 1) and large.minutes(1, 1) > small.minutes(1, 1)
    assert large.memory(1, 2) > 1.9 * large.memory(1, 1) and large.minutes(1, 2) > large.minutes(1, 1)


def test_the_schema_and_the_estimators_have_the_same_defaults():
    for section, function in (("two_step", TwoStep), ("forward_svm", ForwardSVM), ("lle", embed_lle)):
        defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
        given = study().config[section]
        assert {key: value for key, value in given.items() if key != "transfer"}.items() <= defaults.items()
