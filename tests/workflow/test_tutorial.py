"""The tutorial's own configs and commands, on two simulated labs."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np

from tests.cohorts import simulated_study
from tests.workflow.running import ROOT, table

PAGE = (ROOT / "docs" / "tutorial.md").read_text()


def write_lab(sheet, seed, count):
    subjects, series = simulated_study(seed, subjects=count, regions=5, length=60, effect=1.5)
    sheet.parent.mkdir()
    subjects["group"] = np.where(subjects["label"], "patient", "control")
    subjects["severity"] = subjects["age"].round().where(subjects["label"] == 1)
    subjects["timeseries"] = subjects["subject"] + ".tsv"
    for path, values in zip(subjects["timeseries"], series, strict=True):
        np.savetxt(sheet.parent / path, values, delimiter="\t")
    subjects.drop(columns=["label", "family", "simulated"]).to_csv(sheet, sep="\t", index=False)


def fmridx(folder, line):
    command = [sys.executable, "-c", "from fmridx.cli import main; main()", *shlex.split(line, comments=True)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_from_a_sheet_to_a_frozen_model_that_another_lab_tests(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    write_lab(ours / "subjects.tsv", 0, 28)
    write_lab(theirs / "theirs.tsv", 1, 20)
    study, outside = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
    *our_commands, their_command = re.findall(r"^fmridx (.*)", PAGE, re.MULTILINE)
    (ours / "study.yaml").write_text(study + "permutations: 39\nkfold: {folds: 4, repeats: 1}\nbaselines: false\n")
    printed = [fmridx(ours, line) for line in our_commands]
    assert "fMRI separates patients from controls" in printed[1] and len(printed[1].splitlines()) < 60
    assert table(ours, "tables/regression.tsv")["n"].tolist() == [14]

    shutil.copy(ours / "results/models/lab/tangent.npz", theirs)
    shutil.rmtree(ours)
    (theirs / "outside.yaml").write_text(outside)
    fmridx(theirs, their_command)
    summary = (theirs / "results/summaries/theirs/frozen.json").read_text()
    assert json.loads(summary)["outcome"] == "separates" and '"s1' not in summary
    assert "28 subjects" in (theirs / "results/report.html").read_text()
