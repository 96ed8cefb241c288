"""A change redoes what depends on it and nothing else, and a killed run can be finished."""

import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from fmridx.sources.simulated import simulate
from tests.workflow.running import ROOT, command, jobs, snakemake, table

pytestmark = pytest.mark.xdist_group("reruns")

DESIGN = {"subjects": 7, "sites": 1, "regions": 4, "time_points": 40, "effect": 2, "confound": "none", "seed": 0}
CONFIG = {
    "cohorts": {"c": {"source": "sheet", "sheet": "in/subjects.tsv", "control": "control", "atlas": "in/atlas.nii"}},
    "analyses": {
        "causal": {"features": "causal", "classifier": "logistic", "protocol": "loo"},
        "lle": {"features": "lle", "classifier": "volume_lda", "protocol": "loo"},
    },
    "max_components": 4,
    "permutations": 19,
    "baselines": False,
}
TEST = "results/permutations/c/lle.json"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A finished study of all but the last subject, and a private copy of the workflow."""
    home = tmp_path_factory.mktemp("reruns")
    for name in ("workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, home / "code" / name)
    shutil.copy(ROOT / "Snakefile", home / "code")
    simulate({"simulation": DESIGN, "scans": "bold", "atlas": "aal"}, home / "study" / "in")
    sheet = home / "study" / "in" / "subjects.tsv"
    *rows, spare = sheet.read_text().splitlines(keepends=True)
    sheet.write_text("".join(rows))
    snakemake(home / "study", "accuracy", TEST, config=CONFIG, root=home / "code")
    shutil.copytree(home, home.with_name("reruns-saved"))
    return home, spare


@pytest.fixture
def study(finished):
    home, spare = finished
    shutil.rmtree(home)
    shutil.copytree(home.with_name("reruns-saved"), home)

    class Study:
        folder, library, spare_row = home / "study", home / "code/workflow/scripts/fmridx", spare

        def run(self, *arguments, **changes):
            return jobs(snakemake(self.folder, "accuracy", *arguments, config=CONFIG | changes, root=home / "code"))

    return Study()


def test_a_second_run_does_nothing_even_after_each_docstring_is_edited(study):
    for path in study.library.parent.rglob("*.py"):
        edit(path, '"""', '"""Edited. ')
    assert study.run(TEST) == {}


def test_a_message_of_the_sheet_reader_redoes_only_the_checks(study):
    edit(study.library / "sources/reading/participants.py", "no subject ID", "no ID")
    assert study.run(TEST) == {"source": 1, "cohort": 1}


@pytest.mark.parametrize(
    ("changes", "redone"),
    [
        ({"two_step": {"fusion": 2}}, {"two_step": 1, "predict": 1, "explain": 1, "score": 1}),
        ({"lle": {"regularization": 0.01}}, {"embed": 6, "predict": 1, "explain": 1, "score": 1}),
        ({"lle": {"alignment": "sign"}}, {"predict": 1, "explain": 1, "score": 1}),
        ({"kfold": {"repeats": 3}, "forward_svm": {"cv": 3}, "biomarkers": {"splits": 2}}, {}),
    ],
)
def test_a_setting_redoes_only_what_depends_on_it(study, changes, redone):
    assert study.run("--dry-run", **changes) == redone


@pytest.mark.parametrize(
    ("module", "redone"),
    [
        ("features/two_step/lbfgs.py", {"two_step": 1, "predict": 1, "explain": 1, "score": 1}),
        ("predictions/learners/logistic.py", {"predict": 1, "explain": 1, "score": 1}),
        ("scores/intervals.py", {"score": 1}),
        ("presentation/style.py", {}),
    ],
)
def test_library_code_redoes_only_what_depends_on_it(study, module, redone):
    (study.library / module).write_text((study.library / module).read_text() + "pass\n")
    assert study.run("--dry-run") == redone


def test_editing_a_plot_redraws_it_and_refits_nothing(study):
    figure = "results/paper/lle/maps/c/lle.png"
    study.run(figure, biomarkers={"voxel_atlases": []})
    before = (study.folder / figure).read_bytes()
    edit(study.library / "presentation/brain.py", "RdBu_r", "coolwarm")
    assert study.run(figure, biomarkers={"voxel_atlases": []}) == {"lle_figure": 1}
    assert (study.folder / figure).read_bytes() != before  # the edited copy ran, and not the installed one


def test_a_new_label_refits_no_features(study):
    edit(study.folder / "in/subjects.tsv", "\tpatient\t", "\tswap\t")
    edit(study.folder / "in/subjects.tsv", "\tcontrol\t", "\tpatient\t")
    edit(study.folder / "in/subjects.tsv", "\tswap\t", "\tcontrol\t")
    assert study.run() == {"source": 1, "cohort": 1, "predict": 2, "explain": 2, "score": 1}


def test_a_new_subject_is_the_only_one_embedded(study):
    with (study.folder / "in/subjects.tsv").open("a") as sheet:
        sheet.write(study.spare_row)
    redone = study.run()
    assert redone["embed"] == 1 and "lle_reference" not in redone
    assert set(table(study.folder, "tables/accuracy.tsv")["n"]) == {7}


def test_a_replaced_scan_is_noticed_and_a_touched_one_costs_only_the_check(study):
    first = study.folder / "in/simulated0-0001.nii"
    first.touch()
    assert study.run() == {"source": 1, "cohort": 1}
    shutil.copy(study.folder / "in/simulated0-0007.nii", first)
    assert study.run().items() >= {"embed": 1, "two_step": 1, "predict": 2}.items()


def test_a_kill_in_each_heavy_stage_and_a_full_disk_leave_the_results_unchanged(study):
    names = ["predictions/c/causal.tsv", "predictions/c/lle.tsv", "tables/accuracy.tsv", "permutations/c/lle.json"]
    expected = [(study.folder / "results" / name).read_bytes() for name in names]
    for name in ("results", "logs", ".snakemake"):
        shutil.rmtree(study.folder / name)
    options = {"config": CONFIG, "root": study.library.parents[2]}
    snakemake(study.folder, "results/steps/cohorts/c.json", **options)

    causal, lle = (f"results/{name}" for name in names[:2])

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (14_000, 14_000))

    line = command(study.folder, lle, "--quiet", "rules", **options)
    full = subprocess.run(line, preexec_fn=small_disk, capture_output=True, text=True)
    assert full.returncode and "logs/lle_reference" in full.stderr
    assert not list(study.folder.glob("results/steps/lle/*/*"))

    for stage, target in {"two_step": causal, "embed": lle, "predict": lle, "permute": TEST}.items():
        line = command(study.folder, target, **options)
        process = subprocess.Popen(line, start_new_session=True, stderr=subprocess.DEVNULL)
        while not list((study.folder / "logs" / stage).rglob("*.log")):
            assert process.poll() is None, f"{stage} never started"
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        snakemake(study.folder, "--unlock", **options)
    study.run(TEST)
    assert [(study.folder / "results" / name).read_bytes() for name in names] == expected
