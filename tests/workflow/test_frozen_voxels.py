"""Frozen models of 4D scans give the scores of `transfer`, elsewhere and with the training data gone."""

import shutil

import nibabel as nib
import pytest

from fmridx import load_model
from fmridx.errors import InputError
from fmridx.sources.simulated import simulate
from tests.workflow.running import snakemake, table

METHODS = {
    "lle": {"features": "lle", "classifier": "volume_lda"},
    "local": {"features": ["reho", "causal"], "classifier": "logistic"},
}


def cohort(folder, seed, subjects):
    design = {
        "subjects": subjects,
        "sites": 1,
        "regions": 4,
        "time_points": 40,
        "effect": 2,
        "confound": "none",
        "seed": seed,
    }
    return simulate({"simulation": design, "scans": "bold", "atlas": "aal"}, folder) | {"source": "sheet"}


def test_they_give_the_scores_of_transfer(tmp_path):
    home, away = tmp_path / "home", tmp_path / "away"
    cohorts = {"old": cohort(home / "old", 0, 8), "new": cohort(away / "new", 1, 4)}
    analyses = {
        name: method | {"protocol": "transfer", "train": "old", "headline": False} for name, method in METHODS.items()
    }
    snakemake(
        home, "models", config={"cohorts": cohorts, "analyses": analyses, "max_components": 4, "baselines": False}
    )
    expected = {name: table(home, f"predictions/new/{name}.tsv")[["score", "probability"]] for name in METHODS}
    for name in METHODS:
        shutil.copy(home / f"results/models/new/{name}.npz", away)
    with pytest.raises(InputError, match="trained on the scans of 1 "):
        load_model(away / "lle.npz").predict([home / "old/simulated0-0002.nii"])
    shutil.rmtree(home)

    frozen = {name: {"model": f"{name}.npz"} for name in METHODS}
    snakemake(away, "accuracy", config={"cohorts": {"new": cohorts["new"]}, "analyses": frozen})
    for name, scores in expected.items():
        found = table(away, f"predictions/new/{name}.tsv")[["score", "probability"]]
        assert found.to_numpy() == pytest.approx(scores.to_numpy(), rel=1e-4, abs=1e-6) and found["score"].std() > 0
    alone = load_model(away / "lle.npz").predict(nib.load(away / "new/simulated1-0003.nii"))
    assert alone["score"][0] == pytest.approx(expected["lle"]["score"][2], rel=1e-4)
