import pytest
import yaml

from fmridx.bundle import RESOURCES, ROOT
from fmridx.errors import InputError
from fmridx.study.config import study_config

CLEAN = """\
cohorts:
  mine: {source: sheet, sheet: subjects.tsv, control: healthy}
analyses:
  first: {features: [correlation], classifier: forward_svm}
lle: {regularization: 0.001}
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text):
        path = tmp_path / "study.yaml"
        path.write_bytes(text.encode())
        return study_config(yaml.safe_load(text), [path])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("source: sheet", "Source: Sheet").replace("forward_svm", "Forward_SVM"),
        CLEAN.replace("analyses", "ANALYSES").replace("cohorts", "Cohorts"),
        CLEAN.replace("[correlation]", "correlation").replace("0.001", "1e-3"),
        "---\n# mine\n\n" + CLEAN + "seed: '0'\ntwo_step:\n",
    ],
)
def test_a_config_typed_another_way_is_the_same_config(load, text):
    assert load(text) == load(CLEAN)


def test_ids_and_group_names_stay_as_typed(load):
    cohort = load("cohorts: {a: {source: sheet, sheet: s, control: no, patient: 01, subjects: [0050002, 7]}}")
    assert [cohort["cohorts"]["a"][key] for key in ("control", "patient", "subjects")] == ["no", "01", ["0050002", "7"]]


@pytest.mark.parametrize("name", ["01", "1", "NO", "on", "True", "1.10", "1_2", "0x1F", "2024-01-02", "null"])
def test_names_stay_as_typed(load, name):
    config = load(
        f"cohorts:\n  {name}: {{source: simulated, site: [{name}]}}\n  both: {{source: pooled, cohorts: [{name}]}}\n"
        f"analyses:\n  {name}: {{features: tangent, classifier: logistic, cohorts: [{name}]}}\n"
        + f"primary: {name}\n"
        * (name != "null")
    )
    assert list(config["cohorts"]) == [name, "both"] and list(config["analyses"]) == [name]
    assert config["cohorts"]["both"]["cohorts"] == config["cohorts"][name]["site"] == [name]
    assert config["primary"] == name or name == "null"


def test_names_that_yaml_takes_for_one_stay_apart_and_the_command_line_still_wins(tmp_path):
    path = tmp_path / "study.yaml"
    path.write_text("seed: 1\ncohorts: {01: {source: sheet, sheet: a}, 1: {source: sheet, sheet: b}}")
    config = study_config(yaml.safe_load(path.read_text()) | {"seed": 2}, [path])
    assert {name: cohort["sheet"] for name, cohort in config["cohorts"].items()} == {"01": "a", "1": "b"}
    assert config["seed"] == 2


@pytest.mark.parametrize("content", [b"cohorts:\n\ta: 1", b"- a\n- b", b"just words", b"seed: \xe9", b"[a]: 1"])
def test_a_broken_default_config_is_named(content, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_bytes(content)
    with pytest.raises(InputError, match="config/config.yaml"):
        study_config({}, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("regularization", "regularisation", "`lle.regularisation` is not a setting. Did you mean `regularization`?"),
        ("forward_svm", "forward-svm", "Did you mean `forward_svm`?"),
        ("svm}", "svm, cohorts: [mien]}", "unknown cohort `mien`. Did you mean `mine`?"),
        ("[correlation]", "lle", "need `classifier: volume_lda`"),
        ("svm}", "svm, protocol: transfer}", "go together"),
        ("  first:", "  ../up:", "becomes a file name"),
        ("lle:", "lle: {}\nlle:", "line 5: `lle` is given twice"),
        ("lle:", "primary: frist\nlle:", "Did you mean `first`?"),
        ("lle:", "covariates: [age, Group]\nlle:", "`Group` is the diagnosis"),
        ("sheet: subjects.tsv, ", "", "needs `sheet`"),
        ("source: sheet,", "source: pooled, cohorts: [mine],", "pools itself"),
        ("{regularization", "{radius: 9, regularization", "radius 4"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_remedy(load, old, new, message):
    with pytest.raises(InputError, match="study.yaml") as error:
        load(CLEAN.replace(old, new))
    assert message in str(error.value)


def test_cohorts_or_analyses_replace_the_demo_and_other_settings_adjust_it(load):
    demo = study_config({}, [])
    assert list(load(CLEAN)["cohorts"]) == ["mine"]
    assert load(CLEAN)["kfold"] == {"folds": 10, "repeats": None} != demo["kfold"]
    assert load("seed: 3") == demo | {"seed": 3}
    own = load("Analyses: {a: {features: tangent, classifier: logistic}}")
    assert (own["cohorts"], list(own["analyses"])) == (demo["cohorts"], ["a"])


@pytest.mark.parametrize("path", [*sorted(ROOT.glob("config/*.yaml")), RESOURCES / "starter-config.yaml"])
def test_the_packaged_configs_load(load, path):
    assert list(load(path.read_text())["cohorts"]) == list(yaml.safe_load(path.read_text())["cohorts"])
