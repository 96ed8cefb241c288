import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fmridx import TwoStep
from fmridx.biomarkers.consistency import consistent_edges, site_signs, split_sites
from fmridx.biomarkers.consistent_scores import consistent_scores
from fmridx.biomarkers.edges import edge_tests, with_directions
from fmridx.biomarkers.voxels import region_shares, t_maps
from fmridx.features.directions import direction_agreement
from fmridx.features.sets import feature_set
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


def test_the_planted_edges_come_out_with_their_sign_and_direction(study):
    subjects, data, model = study
    table = edge_tests(feature_set("causal_direct", data), subjects, ["age", "motion"], 199, 0)
    table = with_directions(table, direction_agreement(model, data.series, 3, 0), model.influences_)
    table = table.set_index(["source", "target"])
    for (source, target), sign in PLANTED.items():
        edge = table.loc[source, target]
        assert edge["p_permutation"] < 0.05 and np.sign(edge["effect_size"]) == sign
        assert edge["stable_direction"] and not table.loc[(target, source), "stable_direction"]
    assert (model.graph_ == (true_influences(8) != 0)).all()


def test_the_planted_edges_are_consistent_across_sites_and_shuffles_are_not(study):
    signs, counts = site_signs(split_sites("c", *study[:2]), 99, 0)
    regions = pd.DataFrame({"name": range(8), "x": np.arange(8.0), "y": 0, "z": 0})
    found = consistent_edges(signs, regions).set_index(["source", "target", "change"])
    for (source, target), sign in PLANTED.items():
        assert found.loc[(source, target, "enhanced" if sign > 0 else "reduced"), "distance_mm"] == 1
    assert counts.set_index("feature").loc["causal_direct", "p"] == 0.01
    assert counts["shuffled_mean"].max() < 0.5


def test_consistent_features_flatter_a_null_cohort_unless_found_in_the_fold():
    def scores(seed):
        influences = np.random.default_rng(seed).normal(0, 0.02, (24, 15, 15))
        return consistent_scores(split_sites("c", subject_table([0, 1] * 12), with_noise([None] * 24, influences)))

    means = pd.concat(map(scores, range(30))).mean(numeric_only=True)
    assert means["selection_accuracy"] > 0.85
    assert means["accuracy"] == pytest.approx(0.5, abs=0.08)


def correlation_edges(seed, **design):
    subjects, series = simulated_study(seed, regions=6, **design)
    features = feature_set("correlation", with_noise(series, {}))
    return edge_tests(features, subjects, ["motion"], 99, seed), features.values, subjects["label"]


def test_unadjusted_columns_match_scipy():
    table, X, y = correlation_edges(0)
    assert table["unadjusted_p"].to_numpy() == pytest.approx(stats.ttest_ind(X[y == 1], X[y == 0]).pvalue)
    pooled = np.sqrt((X[y == 1].var(axis=0, ddof=1) + X[y == 0].var(axis=0, ddof=1)) / 2)
    assert np.allclose(table["unadjusted_effect_size"], (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0)) / pooled)


@pytest.mark.parametrize("confound", ["none", "site", "motion"])
def test_corrected_tests_keep_their_error_rate(confound):
    tables = [correlation_edges(seed, effect=0, confound=confound)[0] for seed in range(100)]
    wrong = pd.DataFrame([table.min(numeric_only=True) <= 0.05 for table in tables]).mean()
    assert max(wrong["p_fdr"], wrong["p_permutation"]) <= 0.1
    assert (wrong["unadjusted_p_fdr"] > 0.3) == (confound != "none")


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
