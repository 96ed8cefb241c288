import os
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
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
    planted = page.locator("h3:text('Planted against recovered') + div").first.inner_text()
    assert planted.count("yes") == 3
    references = page.locator("#methods ul").inner_text()
    assert "Varoquaux et al. (2010)" in references and "Di Martino" not in references
    assert "nan" not in page.locator("body").inner_text().lower().split()
