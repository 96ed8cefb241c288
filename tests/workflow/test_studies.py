"""Whole studies other than the demo."""

import subprocess
import sys

import numpy as np
import pytest

from tests.cohorts import simulated_study
from tests.inputs.services import public_services
from tests.workflow.running import ROOT, snakemake, table

ODD = ["<b>x</b>", "a_b & $c$"]


def write_cohort(folder, name, seed, labelled=True):
    subjects, series = simulated_study(seed, subjects=16, effect=2, regions=5)
    subjects["subject"] = [*ODD, "NA", "007", *subjects["subject"][4:]]
    subjects["group"], subjects["site"] = np.where(subjects["label"], *ODD), np.where(subjects["site"] == "0", *ODD)
    subjects["timeseries"] = [f"{name}{row}.npy" for row in subjects.index]
    for path, values in zip(subjects["timeseries"], series, strict=True):
        np.save(folder / path, values)
    subjects[["subject", "site", "age", "timeseries", *["group"] * labelled]].to_csv(
        folder / f"{name}.csv", index=False
    )
    (folder / "regions.csv").write_text(
        "name,x,y,z\n" + "".join(f"{r},{9 * k},0,0\n" for k, r in enumerate([*ODD, *"CDE"]))
    )
    return {"source": "sheet", "sheet": f"{name}.csv", "regions": "regions.csv"} | (
        {"control": ODD[1]} if labelled else {}
    )


def test_odd_names_stay_text_and_a_cohort_without_diagnoses_is_scored(tmp_path, open_page):
    config = {
        "cohorts": {"lab": write_cohort(tmp_path, "lab", 0), "new": write_cohort(tmp_path, "new", 1, labelled=False)},
        "analyses": {
            "causal": {"features": "causal", "classifier": "forward_svm", "protocol": "holdout", "adjust": "site"},
            "carried": {"features": "causal", "classifier": "logistic", "protocol": "transfer", "train": "lab"},
        },
        "two_step": {"max_iter": 3},
        "baselines": False,
        "papers": True,
        "biomarkers": {"seed_region": ODD[0], "splits": 1},
    }
    output = snakemake(tmp_path, config=config)
    assert "did not converge" in output and "did not converge" in table(tmp_path, "tables/accuracy.tsv")["note"][0]
    carried = table(tmp_path, "predictions/new/carried.tsv")
    assert set(carried["subject"]) >= {*ODD, "NA", "007"} and set(carried["predicted"]) <= set(ODD)
    assert carried["group"].isna().all()
    assert set(table(tmp_path, "biomarkers/lab/edges.tsv")["source"]) >= set(ODD)
    assert r"lab/a\_b \& \$c\$" in (tmp_path / "results/paper/two-step/table5.tex").read_text()

    page = open_page(tmp_path / "results" / "report.html")
    text = page.locator("body").text_content()
    assert all(name in text for name in ODD) and "did not converge" in text
    assert page.locator("b:text-is('x')").count() == 0


def test_all_problems_of_all_cohorts_are_reported_before_any_heavy_job(tmp_path):
    cohorts = {name: write_cohort(tmp_path, name, seed) for seed, name in enumerate(("one", "two"))}
    (tmp_path / "one4.npy").unlink()
    (tmp_path / "one5.npy").write_bytes((tmp_path / "one6.npy").read_bytes())
    (tmp_path / "two7.npy").write_bytes((tmp_path / "two7.npy").read_bytes()[:500])
    output = snakemake(tmp_path, config={"cohorts": cohorts}, succeeds=False)
    assert all(word in output for word in ("one4.npy", "s4", "s6", "two7.npy", "s7", "logs/cohort/one.log"))
    assert "Traceback" not in output and not (tmp_path / "results/steps/series").exists()


def test_the_lle_paper_completes_against_the_mock_services(tmp_path):
    small = {"holdout": {"train": {"patients": 3, "controls": 3}, "test": {"patients": 1, "controls": 1}}}
    with public_services() as mirrors:
        config = {"mirrors": mirrors, "cohorts": dict.fromkeys(["Peking_3", "COBRE", "Stanford", "UM_2"], small)}
        snakemake(tmp_path, "paper_tables", config=config, base=[ROOT / "config/lle-paper.yaml"])
    results = table(tmp_path, "paper/lle/table1.tsv").set_index(["cohort", "partition", "features"])
    assert len(results) == 4 * 2 * 4 and results["accuracy"].notna().all()
    assert results.loc[("COBRE", "training", "lle"), "published_accuracy"] == 0.902
    datasets = table(tmp_path, "paper/lle/table2.tsv").set_index("cohort")
    assert datasets.loc["UM_2", ["train_patients", "published_train_patients"]].tolist() == [3, 7]
    assert set(table(tmp_path, "paper/lle/regions.tsv")["atlas"]) == {"harvard_oxford", "cerebellum"}


def test_the_two_step_paper_has_its_real_subjects(tmp_path, unpacked):
    config = {"abide": {"pipeline": "dparsf"}, "mirrors": {"fcp_indi": str(unpacked / "fcp-indi")}}
    sizes = {"NYU": (74, 86), "UM": (30, 48), "USM": (43, 26)}
    targets = [f"results/cohorts/{site}/subjects.tsv" for site in sizes]
    snakemake(tmp_path, *targets, config=config, base=[ROOT / "config/two-step-paper.yaml"])
    for site, (patients, controls) in sizes.items():
        assert table(tmp_path, f"cohorts/{site}/subjects.tsv")["label"].value_counts().to_dict() == {
            1: patients,
            0: controls,
        }


@pytest.mark.parametrize("arguments", [["--configfile", "config/lle-paper.yaml"], []])
def test_the_command_runs_packaged_and_starter_configs_from_any_folder(tmp_path, arguments):
    def fmridx(*words):
        line = [sys.executable, "-c", "from fmridx.cli import main; main()", *words]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    assert fmridx("init").returncode == 0
    (tmp_path / "subjects.tsv").write_text("mine")
    assert fmridx("init").returncode and (tmp_path / "subjects.tsv").read_text() == "mine"
    assert f"cohort={'COBRE' if arguments else 'mine'}" in fmridx("--dry-run", *arguments).stdout
