"""A study with a number, contrasts, variants and its own model and table."""

import shutil

import numpy as np
import pandas as pd
import pytest

from fmridx import evaluate
from tests.cohorts import simulated_study
from tests.workflow.running import jobs, snakemake, table

pytestmark = pytest.mark.xdist_group("whole study")

QUICK = {"kfold": {"folds": 4, "repeats": 1}, "permutations": 39, "baselines": False}
TRUST = "results/tables/trust.tsv"
OWN = "from sklearn.svm import SVC\nclass Mine(SVC):\n    pass\n"


def write_lab(folder, name, seed, count):
    subjects, series = simulated_study(seed, subjects=count, regions=5, length=60)
    folder.mkdir(exist_ok=True)
    subjects["subject"] = subjects["family"] = [f"{name}{row}" for row in subjects.index]
    subjects["group"] = np.where(subjects["label"], np.where(subjects.index < count / 2, "a", "b"), "well")
    subjects["Severity"] = [10 * np.corrcoef(one.T)[0, 1] if row else np.nan for row, one in enumerate(series)]
    subjects["timeseries"] = subjects["subject"] + ".npy"
    for path, values in zip(subjects["timeseries"], series, strict=True):
        np.save(folder / path, values)
    subjects.drop(columns=["label", "simulated"]).to_csv(folder / f"{name}.csv", index=False)
    return subjects, series


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    subjects, series = write_lab(folder, "lab", 0, 48)
    thickness = pd.DataFrame(np.random.default_rng(0).normal(size=(48, 3)) + 2 * subjects[["label"]].to_numpy())
    thickness.add_prefix("area").assign(subject=subjects["subject"])[::-1].to_csv(folder / "thickness.csv", index=False)
    (folder / "mine.py").write_text(OWN)
    sheet = {"source": "sheet", "sheet": "lab.csv", "control": "well"}
    own = {"import": "mine.Mine", "params": {"kernel": "linear"}, "grid": {"C": [0.1, 1]}}
    config = QUICK | {
        "cohorts": {
            "all": sheet | {"patient": ["a", "b"]},
            "by": sheet | {"contrasts": {"a": {"patient": "a"}, "ab": {"patient": "a", "control": "b"}}},
        },
        "analyses": {
            "tangent": {"features": "tangent", "classifier": "logistic"},
            "own": {"features": {"table": "thickness.csv"}, "classifier": own, "cohorts": "all", "headline": False},
            "severity": {"features": "correlation", "classifier": "ridge", "target": "severity", "cohorts": "all"},
        },
        "primary": "tangent",
        "learning_curve": True,
    }
    output = snakemake(folder, "models", TRUST, "results/tables/regression.tsv", config=config)
    return folder, config, subjects, series, output


def test_evaluate_gives_the_workflows_predictions_and_test(lab):
    folder, _, subjects, series, _ = lab
    result = evaluate(series, subjects["label"], subjects[["site", "age", "motion"]], **QUICK)
    ours = table(folder, "predictions/all/tangent.tsv")
    assert result.predictions[["score", "probability", "fold"]].to_numpy() == pytest.approx(
        ours[["score", "probability", "fold"]].to_numpy(), abs=1e-8
    )
    row = table(folder, "tables/trust.tsv").set_index(["cohort", "analysis"]).loc["all", "tangent"]
    names = ["auc", "auc_low", "p", "p_beyond_covariates"]
    assert result.scores[names].tolist() == pytest.approx(row[names].tolist())


def test_a_number_an_own_model_and_contrasts_get_their_scores_and_verdicts(lab):
    folder, *_, output = lab
    (regression,) = table(folder, "tables/regression.tsv").to_dict("records")
    assert regression["n"] == 47 and regression["r"] > 0.9 and regression["r2"] > 0.8
    trust = table(folder, "tables/trust.tsv").set_index(["cohort", "analysis"])
    assert trust.loc[("all", "own"), "auc"] > 0.9
    assert trust.loc[[("by.a", "tangent"), ("by.ab", "tangent")], "n"].tolist() == [36, 24]
    assert trust.loc[("by.a", "tangent"), "p_corrected"] == 2 * trust.loc[("by.a", "tangent"), "p"]
    verdicts = table(folder, "tables/verdicts.tsv")
    assert verdicts["cohort"].tolist() == ["all", "all", "by.a", "by.ab"]
    assert verdicts["outcome"].tolist() == ["separates", "separates", "separates", "no_evidence"]
    assert "cannot be frozen" in output and not (folder / "results/models/all/own.npz").exists()
    assert table(folder, "tables/learning.tsv").query("cohort == 'all'")["training_size"].tolist() == pytest.approx(
        [9, 18, 27, 36], abs=1
    )


def test_a_variant_runs_only_its_own_jobs_and_stands_beside_the_main_analysis(lab):
    folder, config, subjects, *_ = lab
    alone = config | {"cohorts": {"all": config["cohorts"]["all"]}}
    variants = {"still": {"max_motion": 0.12}, "sites": {"harmonise": True}}
    ran = jobs(snakemake(shutil.copytree(folder, folder / "copy"), TRUST, config=alone | {"variants": variants}))
    assert ran.items() >= {"series": 1, "predict": 2, "permute": 2, "trust": 1}.items() and "subsets" not in ran
    rows = table(folder / "copy", "tables/variants.tsv").set_index("variant")
    assert rows["n"].drop("low motion").to_dict() == {
        "main": 48,
        "still": (subjects["motion"] <= 0.12).sum(),
        "sites": 48,
    }
    assert rows["auc"].min() > 0.8 and not rows["overturns"].any()
