import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from fmridx import TwoStep
from fmridx.biomarkers.consistency import consistent_edges, site_signs, split_sites
from fmridx.biomarkers.consistent_scores import consistent_scores
from fmridx.biomarkers.findings import paper_findings, sign_tests
from fmridx.biomarkers.voxels import region_shares, t_maps
from fmridx.sources.simulating.brain import PLANTED_EDGES, true_influences
from tests.cohorts import regional, simulated_study, subject_table

PLANTED = {(source % 8, target % 8): np.sign(change) for (source, target), change in PLANTED_EDGES.items()}


def with_noise(series, influences):
    noise = np.random.default_rng(0).normal(size=(2, *influences.shape[:2]))
    return regional(series, {"influences": influences, "noise_variance": noise[0], "noise_spectrum": noise[1]})


@pytest.fixture(scope="module")
def study():
    subjects, series = simulated_study(0, subjects=80)
    model = TwoStep().fit(series)
    return subjects, with_noise(series, model.influences_), model


def judged(subjects, data, regions, shuffles=99):
    sites = split_sites("c", subjects, data)
    tests = [sign_tests(site, ["age", "motion"], shuffles, number) for number, site in enumerate(sites)]
    noise = np.random.default_rng(0).normal(size=(2, len(sites[0].labels), 10, 1))
    measures = [{"in_small_worldness": noise[0], "out_small_worldness": noise[1]}] * len(sites)
    return paper_findings(sites, tests, measures, regions, "0")


def in_a_row(count):
    return pd.DataFrame({"name": np.arange(count).astype(str), "x": np.arange(float(count)), "y": 0, "z": 0})


def test_the_planted_edges_are_consistent_across_sites_and_shuffles_are_not(study):
    found = consistent_edges(site_signs(split_sites("c", *study[:2])), in_a_row(8))
    found = found.set_index(["source", "target", "change"])["distance_mm"]
    for (source, target), sign in PLANTED.items():
        assert found[str(source), str(target), "enhanced" if sign > 0 else "reduced"] == 1
    counts, findings = judged(*study[:2], in_a_row(8))
    assert counts.set_index("feature").loc["causal_direct", ["p", "adjusted_p"]].tolist() == [0.01, 0.01]
    assert counts[["shuffled_mean", "adjusted_shuffled_mean"]].max(axis=None) < 0.5
    assert findings.loc[0, "p"] < 0.05 and findings.loc[2, "p"] > 0.05
    assert (study[2].graph_ == (true_influences(8) != 0)).all()


def test_findings_that_motion_makes_do_not_survive_adjustment():
    """Motion weakens long influences and strengthens short ones. They all move together, so they are one finding."""
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    motion, lengths = y + 0.6 * rng.normal(size=60), np.abs(np.arange(8)[:, None] - np.arange(8))
    influences = 0.01 * (rng.normal(size=(60, 8, 8)) + 2 * np.sign(2.5 - lengths) * motion[:, None, None])
    data = with_noise(list(rng.normal(size=(60, 20, 8))), influences)
    counts, findings = judged(subject_table(y, motion=motion), data, in_a_row(8), shuffles=199)
    assert counts.loc[0, "p"] < 0.05 < counts.loc[0, "adjusted_p"]
    assert findings.loc[1, "p"] < 0.05 and not findings.loc[1, "adjusted_p"] < 0.05


def test_consistent_features_flatter_a_null_cohort_unless_found_in_the_fold():
    def scores(seed):
        influences = np.random.default_rng(seed).normal(0, 0.02, (24, 15, 15))
        return consistent_scores(split_sites("c", subject_table([0, 1] * 12), with_noise([None] * 24, influences)))

    means = pd.concat(map(scores, range(30))).mean(numeric_only=True)
    assert means["selection_accuracy"] > 0.85
    assert means["accuracy"] == pytest.approx(0.5, abs=0.08)


def test_region_shares_follow_the_atlas_through_its_affine(tmp_path):
    mask, labels = nib.Nifti1Image(np.ones((4, 2, 2), np.uint8), np.diag([4, 4, 4, 1])), np.arange(20) % 2
    volumes = np.random.default_rng(0).normal(size=(20, 1, 16))
    volumes[labels == 1, 0, :8] += 5  # where x is 0 or 4 mm
    flipped = np.array([[-2, 0, 0, 14], [0, 2, 0, 0], [0, 0, 2, 0], [0, 0, 0, 1]])
    atlas = np.repeat([2, 1], 64).reshape(8, 4, 4).astype(np.int16)
    nib.save(nib.Nifti1Image(atlas, flipped), tmp_path / "atlas.nii")
    names = [(1, "near"), (2, "far"), (3, "absent")]
    table = region_shares(t_maps(volumes, labels), [7], mask, {"mine": (tmp_path / "atlas.nii", names)})
    assert table["voxels"].tolist() == [8, 8, 0]
    assert table["share_fdr"][0] == 1 and table["share_fdr"][1] < 0.2 and np.isnan(table["share"][2])
