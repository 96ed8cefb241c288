"""After random edits, a rerun's results are those of a fresh run. `benchmarks/reruns.py` tries many more."""

from tests.workflow.editing import EditedStudy


def test_a_rerun_after_random_edits_equals_a_fresh_run(tmp_path):
    study = EditedStudy(tmp_path / "study", seed=6)
    study.run("accuracy")
    print(study.edit(3))
    assert study.check("accuracy", ["accuracy"]) > 10
