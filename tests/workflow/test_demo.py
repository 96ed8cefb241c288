import os
import re
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest

from fmridx.sources.simulating.brain import PLANTED_PLACE, PLANTED_RADIUS
from tests.workflow.running import snakemake, table

pytestmark = pytest.mark.xdist_group("demo")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    if finished := os.environ.get("FMRIDX_DEMO"):
        return Path(finished)
    folder = tmp_path_factory.mktemp("demo")
    snakemake(folder)
    return folder


def test_every_table_and_figure_of_both_papers_is_there_and_says_it_is_simulated(demo):
    paper = demo / "results" / "paper"
    tables = [f"two-step/table{n}" for n in range(1, 9)] + ["lle/table1", "lle/table2", "lle/regions"]
    for name in tables:
        assert len(table(demo, f"paper/{name}.tsv"))
        assert all("Simulated data" in (paper / f"{name}.{ending}").read_text() for ending in ("md", "tex"))
    assert all(
        (paper / f"two-step/figure{n}.{ending}").stat().st_size for n in range(1, 7) for ending in ("png", "pdf")
    )
    assert set(table(demo, "tables/accuracy.tsv")["data"]) == {"simulated"}


def test_the_accuracy_table_follows_from_the_predictions(demo):
    scores = table(demo, "tables/accuracy.tsv").set_index(["cohort", "analysis"])
    for (cohort, analysis), row in scores.iterrows():
        predictions = table(demo, f"predictions/{cohort}/{analysis}.tsv")
        assert row["accuracy"] == pytest.approx((predictions["predicted"] == predictions["group"]).mean())
        assert ((predictions["score"] > 0) == (predictions["predicted"] == "patient")).all()
        assert row["accuracy_low"] <= row["accuracy"] <= row["accuracy_high"]
    assert scores.loc["simulated"].loc[["causal", "lle", "combined"], "auc"].min() > 0.85
    assert scores.loc[("simulated", "covariates"), "auc"] < 0.7


def test_the_t_map_finds_the_planted_place(demo):
    image = nib.load(demo / "results/biomarkers/simulated/lle/t.nii.gz")
    peak = np.unravel_index(np.abs(image.get_fdata()).argmax(), image.shape)[:3]
    assert np.linalg.norm(nib.affines.apply_affine(image.affine, peak) - PLANTED_PLACE) < PLANTED_RADIUS + 12


def test_the_exports_agree_with_one_another(demo):
    features = table(demo, "exports/simulated/features.tsv")
    matrix = table(demo, f"exports/simulated/{features['influences_file'][0]}").set_index("target")
    assert matrix.loc["Region_02", "Region_01"] == features["causal_direct.Region_01.to.Region_02"][0] > 0.1


def test_the_report_opens_offline_and_leads_with_the_verdict(demo, open_page):
    page = open_page(demo / "results" / "report.html")
    first = page.locator("article").first.inner_text()
    assert "simulated data" in first and "separates patients from controls better than chance" in first
    assert page.evaluate("document.images.length > 10 && [...document.images].every(i => i.naturalWidth > 500)")
    assert (demo / "results" / "report.html").stat().st_size < 5e6
    assert page.locator("article .checks li").nth(4).bounding_box()["y"] < page.viewport_size["height"]
    for width in (1280, 380):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    page.locator("article .checks a").last.click()
    assert page.locator("nav").bounding_box()["y"] == 0 and page.evaluate("window.scrollY") > 1000
    links = page.eval_on_selector_all("a.file", "links => links.map(link => link.getAttribute('href'))")
    assert links and all((demo / "results" / link).exists() for link in links)
    assert page.locator("#two-step").count() == page.locator("#lle").count() == 1
    page.locator("#cohort-replication .checks a").first.click()  # a link opens the folded part that it leads to
    assert page.locator("#cohort-replication-better-than-chance").is_visible()
    planted = page.locator("h3:text('Planted against recovered') + div").first.inner_text()
    assert planted.count("yes") == 3
    references = page.locator("#methods ul").inner_text()
    assert (
        "Varoquaux et al. (2010)" in references
        and "Causal Influence Strength" in references
        and "Di Martino" not in references
    )
    assert not re.search(r"\bnan\b|baseline_", page.locator("main").text_content())
