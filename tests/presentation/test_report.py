"""Reports of ordinary and odd studies, read as a page."""

import html
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fmridx import evaluate
from fmridx.files import read_table
from fmridx.presentation.cohort_figures import cohort_figures
from fmridx.presentation.report import wording
from fmridx.presentation.report.page import picture, render
from fmridx.presentation.style import message, save
from tests.cohorts import simulated_study
from tests.presentation.studies import ALONE, TANGENT, run, write_sheet


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def page_of(config, drawn=()):
    """The report. To save time, it has only the `drawn` figures, and the others are made only along with those."""
    study = run(config)
    for cohort in study.cohorts if drawn else []:
        for name, figure in cohort_figures(cohort, dict.fromkeys(study.config["cohorts"])):
            if name in drawn:
                save(figure, Path("results/figures", cohort.name, name), simulated=False)
    page = render(study, [], "code")
    assert not re.search(r"\b(nan|None|inf)\b", words(page.partition('id="provenance"')[0]))
    assert "<tbody>\n  </tbody>" not in page and "baseline_" not in words(page)
    anchors = re.findall(r' id="([^"]+)"', page)
    assert len(anchors) == len(set(anchors)) and set(re.findall(r'href="#([^"]+)"', page)) <= set(anchors)
    assert all(Path("results", path).exists() for path in re.findall(r'href="([^"#]+)"', page))
    return page


def words(page):
    return " ".join(html.unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def first_screen(page):
    return words(page[page.index("<article") : page.index("</article>")])


def test_the_answer_comes_first_and_its_figures_are_the_tables():
    analyses = {"main": TANGENT, "both": TANGENT | {"features": ["correlation", "tangent"]}}
    config = {"cohorts": {"lab": write_sheet()}, "analyses": analyses, "primary": "main", "prevalence": 0.1}
    page = page_of(config, ["null-main", "calibration"])
    first, text = first_screen(page), words(page)
    lead = read_table("results/tables/trust.tsv").iloc[0]
    assert "12 patients (ill) and 12 controls (well)" in first and "better than chance." in first
    assert f"AUC {lead['auc']:.2f} {lead['auc_low']:.2f} to {lead['auc_high']:.2f}" in first
    assert all(f"{r.check} {r.status}" in first for r in read_table("results/tables/checks.tsv").itertuples())
    assert page.count("<img") == 2 and page.index("<img") < page.index("</article>")

    headings = re.findall(r"<h2>(.*?)</h2>", page)[1:6]
    assert [heading.split()[0] for heading in headings] == ["Who", "How", "Whether", "What", "Methods,"]
    predictions = read_table("results/predictions/lab/main.tsv")
    counts = pd.crosstab(predictions["group"], predictions["predicted"]) / 2
    assert "Truly ill {:g} {:g} Truly well {:g} {:g}".format(*counts.to_numpy().ravel()) in text
    assert "if 10% are patients" in text and "Sex: female" in text and "As many, drawn at random" in text

    sets = read_table("results/selections/lab/both.tsv").groupby(["repeat", "fold"])["feature"].agg(" ".join)
    titles = {"tangent": "tangent connectivity alone", "correlation": "correlations alone"}
    assert "Of the 6 folds of “both”" in text
    assert all(f"{n} took {titles.get(name, 'all its')}" in text for name, n in sets.value_counts().items())


@pytest.mark.parametrize("confound", ["none", "motion"])
def test_strong_motion_effects_are_on_the_first_screen_and_a_model_at_chance_shows_no_pattern(confound):
    cohort = write_sheet(count=40, effect=0, confound=confound, site=np.repeat([*"ABCD"], 10))
    page = page_of({"cohorts": {"lab": cohort}, "analyses": {"main": TANGENT}} | ALONE)
    assert ("Head motion has a strong effect" in first_screen(page)) == (confound == "motion")
    assert "4 sites" in first_screen(page) and "Volumes TR (s) A " in words(page)
    assert confound == "motion" or ("What differs" not in page and "Haufe" not in page)


@pytest.mark.parametrize(
    ("p", "shuffles", "stopped", "text"), [(0.4, 10, True, "p > 0.05"), (0.01, 99, False, "p ≤ 0.01")]
)
def test_a_p_is_no_more_exact_than_its_shuffles(p, shuffles, stopped, text):
    assert wording.short_claim_p(pd.Series({"p_corrected": p, "shuffles": shuffles, "stopped_early": stopped})) == text


def test_a_number_is_reported_without_diagnoses():
    number = {"features": "tangent", "classifier": "ridge", "target": "age"}
    config = {"cohorts": {"lab": write_sheet(without=["group"])}, "analyses": {"years": number}}
    page = page_of(config | ALONE | {"variants": {"again": {"seed": 1}}}, ["scatter-years"])
    assert "Does fMRI predict age?" in page and 'alt="Predicted against true"' in page and "seed = 1" in page
    assert "AUC" not in words(page) and "patients" not in first_screen(page)


def test_a_frozen_model_brings_its_card_and_flags_to_cohorts_that_cannot_judge_it():
    subjects, series = simulated_study(5, 24, 3, regions=5)
    evaluate(series, subjects["label"], subjects[["site"]].assign(tr=3), permutations=0).model.save("theirs.npz")
    cohorts = {"new": write_sheet("new", without=["group"]), "one": write_sheet("one", 1, group="well")}
    page = page_of({"cohorts": cohorts, "analyses": {"theirs": {"model": "theirs.npz"}}}, ["predictions-theirs"])
    first, text = first_screen(page), words(page)
    assert "24 subjects without a diagnosis" in first and "never saw a repetition time of 2 s" in first
    assert "The model theirs.npz had been trained elsewhere" in text and "Trained on 24 subjects" in text
    predictions = read_table("results/predictions/new/theirs.tsv")
    assert all(f"{row.subject} {row.predicted} {row.probability:.0%}" in text for row in predictions.itertuples())
    assert "Whether to trust it" not in page and "cross-validat" not in text


def test_a_model_that_calls_everyone_one_group_is_flagged():
    cohorts = {"lab": write_sheet(), "ill": write_sheet("ill", 1, effect=3, count=40, without=["group"])}
    sheet = pd.read_csv("ill.csv")
    sheet[simulated_study(1, 40)[0]["label"] == 1].to_csv("ill.csv", index=False)
    analyses = {"carried": TANGENT | {"protocol": "transfer", "train": "lab"}}
    assert re.search(
        r"“carried” calls (19|20) of 20 subjects ill", page_of({"cohorts": cohorts, "analyses": analyses} | ALONE)
    )


def test_sites_that_coincide_with_the_groups_and_a_cohort_without_scans():
    pd.DataFrame({"subject": [f"labs{n}" for n in range(24)], "x": np.sin(range(24))}).to_csv("own.csv", index=False)
    cohort = write_sheet(without=["timeseries"], site=lambda sheet: sheet["group"])
    analyses = {"own": {"features": {"table": "own.csv"}, "classifier": "logistic"}}
    page = page_of({"cohorts": {"lab": cohort}, "analyses": analyses} | ALONE)
    assert "Nothing can be concluded" in first_screen(page) and "repetition time" not in words(page).lower()


def test_a_figure_with_nothing_to_draw_is_known_by_its_reason(tmp_path):
    save(message("No edge.", "Figure 2"), tmp_path / "figure", simulated=True)
    assert picture(tmp_path / "figure.png")[2:] == ("Figure 2 (simulated data)", "No edge.")


@pytest.mark.parametrize(("value", "text"), [(-0.001, "0.00"), (-0.25, "−0.25"), (np.nan, "")])
def test_numbers_have_a_true_minus_and_no_negative_zero(value, text):
    assert wording.number(value) == text
