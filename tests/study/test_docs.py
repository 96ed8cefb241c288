"""The manual's examples run, its links hold, and each setting is both documented and used."""

import re
import shlex
import subprocess
import sys
from importlib import import_module

import pytest
import yaml

from docs.settings import PAGE, page, settings
from fmridx.bundle import ROOT, WORKFLOW
from fmridx.study.config import load_config
from fmridx.study.schema import config_schema

PAGES = [ROOT / "README.md", PAGE, *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    return [block for path in PAGES for block in re.findall(rf"```{language}\n(.*?)```", path.read_text(), re.DOTALL)]


def test_the_settings_reference_is_current():
    assert PAGE.read_text() == page(), "run `make settings`"


def test_every_setting_is_used():
    code = "".join(path.read_text() for ending in ("py", "smk") for path in WORKFLOW.rglob(f"*.{ending}"))
    keys = {name.rsplit(".")[-1] for name, _ in settings(config_schema())}
    assert not {key for key in keys if not re.search(rf"""["']{key}["']|self\.{key}\b""", code)}


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert blocks("python")
    exec("\n".join(blocks("python")), {})


@pytest.mark.parametrize("example", blocks("yaml"))
def test_the_config_examples_are_valid(example):
    cohorts = {name: {"source": "simulated"} for name in ("mine", "nyu")}
    given = yaml.safe_load(example)
    assert load_config(given | {"cohorts": cohorts | given.get("cohorts", {})})


@pytest.mark.parametrize("line", sorted(set(re.findall(r"^fmridx (.*?)(?: +#.*)?$", "".join(blocks("bash")), re.M))))
def test_the_commands_are_accepted(line, tmp_path):
    (tmp_path / "mirror.yaml").write_text("abide: {pipeline: dparsf}")
    (tmp_path / "study.yaml").write_text("cohorts: {mine: {source: simulated}}")
    assert re.search("^init$|--cores|--profile|--unlock", line), "only a dry run can do without --cores"
    words = shlex.split(line) + ["--dry-run"] * (line != "init")
    command = [sys.executable, "-c", "from fmridx.cli import main; main()", *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_hold(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists()
        if anchor:
            assert anchor in [text.lower().replace(" ", "-") for text in re.findall(r"#+ (.*)", linked.read_text())]


def test_the_rule_graph_names_every_rule():
    rules = re.findall(r"^(?:rule|checkpoint) (\w+):", "".join(p.read_text() for p in WORKFLOW.glob("rules/*")), re.M)
    assert set(re.findall(r"\w+", blocks("mermaid")[0])) - {"flowchart", "LR", "directed"} == set(rules)


def test_the_commands_that_regenerate_the_figures_can_be_imported():
    scripts = sorted(ROOT.glob("benchmarks/*.py"))
    assert scripts and all(import_module(f"benchmarks.{path.stem}") for path in scripts)
