"""No stale result and no lost file, tried on a toy workflow within this process."""

import json
import logging
import os
import shutil
from pathlib import Path

import pytest
from snakemake.cli import args_to_api, parse_args

from fmridx import stamps

SHEET = {"source": "sheet", "sheet": "subjects.tsv"}
A, B, REPORT = "results/predictions/c/a.tsv", "results/predictions/c/b.tsv", "results/report.html"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs the toy, and returns the results that it wrote, or its words if it must fail."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, succeeds=True, cohorts=None, **toy):
        monkeypatch.setattr(logging.getLogger("snakemake.logging"), "filters", [])
        named = {"cohorts": cohorts or {"c": SHEET}} if cohorts != {} else {}
        Path("study.json").write_text(json.dumps(named | {"toy": {"analyses": {"a": 1, "b": 2}} | toy}))
        before, toy_file = results(), str(Path(__file__).with_name("toy.smk"))
        options = ["--cores", "1", "--scheduler", "greedy", "--snakefile", toy_file, "--configfile", "study.json"]
        parser, parsed = parse_args([*arguments, *options, "--rerun-triggers", "mtime", "params", "input"])
        outcome, words = args_to_api(parsed, parser), "".join(capfd.readouterr())
        assert outcome == succeeds, words
        return {name for name, text in results().items() if before.get(name) != text} if succeeds else words

    return run


def results(folder="results"):
    return {str(path): path.read_text() for path in Path(folder).rglob("[!.]*") if path.is_file()}


def set_aside():
    return {name.split("/", 2)[2]: text for name, text in results("outdated").items()}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_a_dataclass_and_swapped_parameters_count_as_changes(run):
    run()
    assert run() == set()
    assert run(analyses={"a": 1, "b": 3}) == {B, REPORT, "results/figures/1.png"}
    assert run(analyses={"a": 1, "b": 3}, width=2, height=1) == {REPORT, "results/figures/2.png"}
    assert not Path("outdated").exists()


def test_a_file_or_module_that_a_setting_names_is_watched(run):
    write("table.tsv", "1")
    write("mine/models.py", "from . import helper")
    write("mine/helper.py", "C = 1")
    analyses = {"a": {"table": "table.tsv"}, "b": {"import": "mine.models.Model"}}
    run("accuracy", analyses=analyses)
    write("table.tsv", "2")
    os.utime("table.tsv", (1, 1))
    os.utime("mine/models.py", (1, 1))
    assert run("accuracy", analyses=analyses) == {A}
    write("mine/helper.py", "C = 2")
    assert run("accuracy", analyses=analyses) == {B}


@pytest.mark.parametrize("most_bytes", [0, 100])
def test_two_files_of_one_size_and_time_are_told_apart(most_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(stamps, "MOST_BYTES_READ", most_bytes)
    first, second, spare = (tmp_path / name for name in "abc")
    for path in (first, second):
        path.write_text(path.name)
        os.utime(path, (1, 1))
    before = stamps.stamp([first, second])
    assert stamps.stamp([second, first]) == before
    for old, new in [(first, spare), (second, first), (spare, second)]:
        old.rename(new)
    assert stamps.stamp([first, second]) != before


def test_a_copy_without_snakemakes_records_is_redone_even_in_parts(run):
    run("all", "extras")
    shutil.rmtree(".snakemake")
    assert run(A, analyses={"a": 5}) == {A}
    assert set(results()) == {A, "results/cohorts/c/subjects.tsv"}
    assert {B, REPORT, "results/extra.tsv"} <= set(set_aside())


def test_what_is_outdated_moves_aside_and_the_rest_stays(run):
    run("all", "extras")
    first = results()
    notes = {"results/notes.txt": "1", "results/predictions/c/mine.tsv": "2"}
    for name, text in notes.items():
        write(name, text)
    assert run("accuracy") == set() and results() == first | notes
    run("accuracy", width=3)  # nothing to do, and yet the report is outdated
    assert set(set_aside()) == {REPORT, "results/figures/1.png"} and "results/extra.tsv" in results()
    run(analyses={"a": 1})
    assert set(results()) == first.keys() - {B, "results/extra.tsv"} | notes.keys() and set_aside()[B] == first[B]


def test_a_renamed_cohort_is_not_served_under_its_old_name(run):
    run()
    assert "no cohort `c`" in run(A, cohorts={"d": SHEET}, succeeds=False)
    assert REPORT in run(REPORT, cohorts={"d": SHEET})
    assert not list(Path("results").rglob("c")) and A in set_aside()


def test_a_failed_check_takes_the_report_away_and_spares_the_predictions(run):
    run()
    run(check="false", succeeds=False)
    assert REPORT in set_aside() and REPORT not in results() and A in results()


def test_a_result_is_redone_if_a_killed_job_left_its_input_missing(run):
    run()
    Path(A).unlink()
    assert {A, REPORT} <= run(REPORT)


def test_what_the_user_wrote_among_the_outputs_survives(run):
    run()
    write("results/figures/mine/plot.png", "added")
    write(A, "edited")
    os.utime("results/figures/mine/plot.png", (1, 1))
    os.utime(A, (2e9, 2e9))
    run(analyses={"a": 7, "b": 2}, width=4)
    assert results("results/figures").keys() == {"results/figures/mine/plot.png", "results/figures/4.png"}
    assert set_aside() == {A: "edited"}


@pytest.mark.parametrize(
    "sheet", ["results/cohorts/c/subjects.tsv", "results/figures/s.tsv", "logs/report.log", "link"]
)
def test_an_input_where_a_job_writes_is_refused(run, sheet):
    write(path := A if sheet == "link" else sheet, "mine")
    Path("link").symlink_to(A)
    assert f"fmridx: The input {path}" in run(cohorts={"c": SHEET | {"sheet": sheet}}, check="false", succeeds=False)
    assert Path(sheet).read_text() == "mine"


def test_an_old_output_that_is_now_an_input_stays(run):
    run()
    run(cohorts={"d": SHEET}, analyses={"a": {"model": B}})
    assert B in results() and A not in results()


def test_the_demo_does_not_run_over_a_study(run):
    run()
    before = results()
    assert "--configfile" in run(cohorts={}, succeeds=False)
    assert results() == before
