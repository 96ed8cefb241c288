import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fmridx import evaluate, load_model
from fmridx.errors import InputError
from tests.cohorts import simulated_study

QUICK = {"permutations": 0, "baselines": False, "protocol": "holdout"}
SUBJECTS, ARRAYS = simulated_study(0, subjects=36, regions=5, length=60, effect=2)
SERIES = [pd.DataFrame(one, columns=list("ABCDE")) for one in ARRAYS]
DESIGN = SUBJECTS[["site", "age", "motion"]].assign(subject=[f"secret{row}" for row in range(36)])
RELEASED = Path(__file__).with_name("format-1")


def frozen(folder, y=SUBJECTS["label"], **method):
    evaluate(SERIES[:30], y[:30], DESIGN[:30], **QUICK | method).model.save(folder / "model.npz")
    return folder / "model.npz"


@pytest.mark.parametrize(
    "method",
    [
        {"adjust": ["site", "age"], "harmonise": True},
        {"features": ["causal", "tangent", "covariates"]},
        {"features": "causal_total", "classifier": "forward_svm"},
        {"features": "correlation", "classifier": "ridge", "y": SUBJECTS["label"] + SUBJECTS["age"] / 50},
    ],
)
def test_a_frozen_model_gives_the_scores_of_a_fixed_split_alone_or_in_a_batch(tmp_path, method):
    parts = DESIGN.assign(partition=["train"] * 30 + ["holdout"] * 6)
    expected = evaluate(**{"data": SERIES, "y": SUBJECTS["label"], "subjects": parts} | QUICK | method).predictions
    model = load_model(frozen(tmp_path, **method))
    found = model.predict([one[list("CABED")] for one in SERIES[30:]], DESIGN[30:])
    for name in ("score", "probability"):
        assert found[name].to_numpy() == pytest.approx(expected[name].to_numpy(), abs=1e-9, nan_ok=True)
    assert model.predict(ARRAYS[33], DESIGN[33:34])["score"][0] == pytest.approx(found["score"][3], abs=1e-12)
    assert not found["unusual"].any() and found["score"].std() > 0


def test_the_file_holds_nothing_of_one_subject_but_digests(tmp_path):
    with np.load(frozen(tmp_path, features=["causal", "tangent"]), allow_pickle=False) as stored:
        assert b"secret" not in stored["header"].tobytes()
        assert [stored[name].dtype for name in stored if 30 in stored[name].shape] == [np.float16]
    assert "30 subjects; 2 sites" in (tmp_path / "model.card.md").read_text()
    assert "support vectors" in load_model(frozen(tmp_path, classifier="forward_svm")).card["privacy"]


def test_strangers_are_flagged_and_training_scans_and_other_atlases_refused(tmp_path):
    model = load_model(frozen(tmp_path))
    assert model.predict([ARRAYS[30], ARRAYS[31] + 9 * ARRAYS[32][:, :1]])["unusual"].tolist() == [False, True]
    with pytest.raises(InputError, match="trained on the scans of 1 "):
        model.predict([ARRAYS[30], ARRAYS[4][5:].round(2)])
    for other in (SERIES[30].set_axis(list("VWXYZ"), axis=1), ARRAYS[30][:, :4]):
        with pytest.raises(InputError, match="Use the atlas on the model's card"):
            model.predict([other])


@pytest.mark.parametrize("prevalence", [None, 0.2])
def test_another_pipelines_slight_shift_of_every_feature_gives_no_confident_probability(prevalence):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    trained, alike, shifted = rng.normal(size=(3, 60, 400)) + 0.1 * y[:, None] + np.reshape([0, 0, 0.7], (3, 1, 1))
    model = evaluate(trained, y, **QUICK).model
    usual, other = (model.predict(X, prevalence=prevalence) for X in (alike, shifted))
    assert not usual["unusual"].any() and usual["probability"].std() > 0.1
    assert other["unusual"].all() and (other["score"] > 0).all()
    assert other["probability"].to_numpy() == pytest.approx(prevalence or 0.5)


def test_a_table_model_knows_its_own_rows_and_the_columns_that_it_needs():
    X, y = np.random.default_rng(0).normal(size=(36, 6)), SUBJECTS["label"].mask(SUBJECTS.index == 0)
    design = DESIGN.assign(site=["alone", "alone", *DESIGN["site"][2:]], sex=list("FFM" * 12))
    model = evaluate(X, y, design, adjust=["site", "sex"], **QUICK).model
    assert len(model.predict(X[:1], design[:1])) == 1  # it sat out
    assert "alone" not in str(model.content.model.preparation.steps)
    for changes, message in [
        ({"data": X[1:2]}, "trained on the features of 1 "),
        ({"data": np.ones((1, 7))}, "6 unnamed columns"),
        ({"subjects": None}, "sex=F, sex=M"),
        ({"subjects": design[:1].assign(sex="female")}, "sex=F, sex=M"),
    ]:
        with pytest.raises(InputError, match=message):
            model.predict(**{"data": X[:1], "subjects": design[:1]} | changes)


@pytest.mark.parametrize("name", ["logistic", "forward_svm", "ridge"])
def test_the_first_format_opens_and_gives_the_scores_that_it_gave(name):
    new = np.load(RELEASED / "simulated-series.npy")
    found = load_model(RELEASED / f"{name}.npz").predict(list(new), pd.DataFrame({"age": [20, 30, 40]}))
    expected = pd.read_csv(RELEASED / f"{name}.tsv", sep="\t")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=0.02)


def test_a_cut_a_foreign_and_a_newer_file_are_refused(tmp_path):
    path = frozen(tmp_path)
    arrays = dict(np.load(path))
    newer = json.dumps(json.loads(arrays["header"].tobytes()) | {"format": 2}).encode()
    np.savez(tmp_path / "newer.npz", **arrays | {"header": np.frombuffer(newer, np.uint8)})
    np.savez(tmp_path / "pickled.npz", **arrays | {"array_0": np.array([print], object)})
    zipfile.ZipFile(tmp_path / "foreign.npz", "w").close()
    (tmp_path / "cut.npz").write_bytes(path.read_bytes()[:-200])
    for name, message in {
        "newer": "newer format",
        "pickled": "no frozen",
        "foreign": "no frozen",
        "cut": "cut short",
        "absent": "not exist",
    }.items():
        with pytest.raises(InputError, match=f"{name}.npz.*{message}"):
            load_model(tmp_path / f"{name}.npz")


def test_a_few_patients_who_lie_far_from_the_controls_are_not_unusual():
    rng, y = np.random.default_rng(0), 1 * (np.arange(100) < 10)
    model = evaluate(rng.normal(size=(100, 68)) + 1.5 * y[:, None], y, permutations=0, baselines=False).model
    assert not model.predict(rng.normal(size=(50, 68)) + 1.5)["unusual"].any()
    assert model.predict(rng.normal(size=(50, 68)) + 5)["unusual"].all()


def test_a_subject_with_a_blank_covariate_scores_alone_as_in_a_batch():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    subjects, new = pd.DataFrame({"age": rng.uniform(20, 40, 40)}), rng.normal(size=(2, 5))
    model = evaluate(rng.normal(size=(40, 5)), y, subjects, adjust=["age"], permutations=0, baselines=False).model
    ages = pd.DataFrame({"age": [np.nan, 30]})
    assert model.predict(new[:1], ages[:1])["score"][0] == pytest.approx(model.predict(new, ages)["score"][0])
