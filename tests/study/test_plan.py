import inspect

import pytest
from fmridx.study.analyses import REGION_FEATURES, VOLUME_FEATURES, analysis

from fmridx import ForwardSVM, TwoStep, embed_lle
from fmridx.errors import InputError
from fmridx.features.sets import FEATURE_SETS
from fmridx.limits import check_cohort
from fmridx.predictions.splits import PROTOCOLS
from fmridx.study import layout
from fmridx.study.config import load_config
from fmridx.study.demands import FEWEST, unmet
from fmridx.study.facts import Facts
from fmridx.study.plan import plan
from fmridx.study.resources import needs
from fmridx.study.schema import config_schema
from tests.cohorts import subject_table


def facts(name, **changes):
    ids = {part: f"{name}-{part}" for part in ("all", "train", "holdout")}
    sizes = {"n_regions": 2, "time_points": 100, "samples": 100, "largest_image": 0, "voxels": 0, "sites": 1}
    files = {"scans": {part: [id] for part, id in ids.items()}, "sets": ids, "series": ids, "masks": ids}
    kind = {"kind": "series", "simulated": True, "labelled": True, "columns": {"age"}, "regions": ["x", "y"]}
    return Facts(**sizes | files | kind | changes)


def study(**analyses):
    return load_config({"cohorts": {name: {"source": "simulated"} for name in "ab"}, "analyses": analyses})


def test_the_default_set_suits_each_kind_of_data():
    runs = plan(study(), {"a": facts("a", sites=3), "b": facts("b", kind="bold", n_regions=0, columns=set())})
    chosen = {cohort: {run.name for run in runs if run.cohort == cohort and not run.added} for cohort in "ab"}
    assert chosen["a"] >= {"causal", "combined", "tangent", "covariates", "tangent_new_site"}
    assert chosen["b"] == {"lle", "pca", "original"}


def test_baselines_join_once_under_the_same_protocol():
    config = study(one=analysis(["causal"], "forward_svm", protocol="loo"), two=analysis(["tangent"], "logistic"))
    added = [run.name for run in plan(config, {"a": facts("a")}) if run.added]
    assert added == ["baseline_tangent_loo", "baseline_covariates_loo", "baseline_covariates_kfold"]


@pytest.mark.parametrize(
    ("asked", "changes", "message"),
    [
        (analysis(["lle"], "volume_lda"), {}, "no 4D scans"),
        (analysis(["tangent"], "logistic", cohorts=["b"]), {"labelled": False}, "no diagnoses"),
        (analysis(["tangent"], "logistic", protocol="leave_site_out"), {}, "one site"),
        (analysis(["tangent"], "logistic", adjust=["iq"]), {}, "no column iq"),
        (analysis(["tangent"], "logistic", protocol="transfer", train="a"), {"regions": ["y", "x"]}, "regions differ"),
        (analysis(["tangent"], "logistic", protocol="transfer", train="a"), {"scans": {"all": ["a-all"]}}, "shares"),
    ],
)
def test_an_analysis_that_cannot_run_is_an_error(asked, changes, message):
    with pytest.raises(InputError, match=message):
        plan(study(asked=asked), {"a": facts("a"), "b": facts("b", **changes)})


def test_held_out_scans_pass_through_what_training_gave():
    def files(features, refit=False, **protocol):
        asked = analysis([features], "", **protocol)
        return layout.dataset_files(layout.parts("b", asked), asked, facts, refit)

    assert files("causal", protocol="holdout")["causal"][1].endswith("b-train/new-b-holdout.npz")
    assert files("causal", protocol="transfer", train="a")["causal"][1].endswith("a-all/new-b-all.npz")
    assert files("causal", True, protocol="transfer", train="a")["causal"][1].endswith("b-all/fitted.npz")
    assert all("/lle/b-train/" in path for path in files("lle", protocol="holdout")["volumes"])


def test_a_small_group_and_an_unknown_covariate_are_reported_together():
    problems = unmet("c", subject_table([1] * 3 + [0] * 9, age=1), ["loo", "kfold"], ["motion", "aeg"])
    assert len(problems) == 2
    assert "Did you mean `age`?" in problems[0] and "too few patients for `kfold`: 3" in problems[1]


@pytest.mark.parametrize("size", [(10_001, 116), (100, 1_201)])
def test_a_cohort_past_the_limits_is_refused_with_its_memory(size):
    with pytest.raises(InputError, match=r"would need about [\d.]+ GB"):
        check_cohort("c", *size)


def test_memory_and_time_grow_with_the_input_and_on_a_retry():
    small, large = (needs("two_step", study(), [facts("a", n_regions=m)], None) for m in (100, 1000))
    assert large.memory(1, 1) > small.memory(1, 1) and large.minutes(1, 1) > small.minutes(1, 1)
    assert large.memory(1, 2) > 1.9 * large.memory(1, 1) and large.minutes(1, 2) > large.minutes(1, 1)


def test_the_schema_and_the_library_agree():
    asked = config_schema()["properties"]["analyses"]["additionalProperties"]["properties"]
    assert set(FEATURE_SETS) == REGION_FEATURES
    assert set(asked["features"]["items"]["enum"]) == REGION_FEATURES | VOLUME_FEATURES | {"covariates"}
    assert set(asked["protocol"]["enum"]) == set(PROTOCOLS) == set(FEWEST)
    for section, function in (("two_step", TwoStep), ("forward_svm", ForwardSVM), ("lle", embed_lle)):
        defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
        assert {key: value for key, value in study()[section].items() if key != "transfer"}.items() <= defaults.items()
