import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import orthogonal_procrustes
from scipy.sparse.csgraph import connected_components
from sklearn.manifold import locally_linear_embedding
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from fmridx.errors import InputError
from fmridx.features.lle import eigensolver
from fmridx.features.lle.alignment import overlap, rotation
from fmridx.features.lle.embedding import embed_lle, reference_modes
from fmridx.limits import check_embedding
from tests.lle import oracles
from tests.lle.scans import band_passed, modes_of, read, real_crop, smooth_scan

CENTRE, EDGE = np.s_[32:42, 32:41, 14:22], np.s_[10:24, 30:40, 18:28]


def assert_bottom_modes(modes, matrix, islands=1):
    """The modes are orthonormal, and have the matrix's bottom eigenvalues and subspace, after its null ones."""
    every, vectors = np.linalg.eigh(matrix)
    values = every[islands : islands + len(modes)]
    assert np.sum((modes @ vectors[:, every > 1.1 * values[-1]]) ** 2, axis=1).max() < 3e-3
    assert np.abs(modes @ modes.T - np.eye(len(modes))).max() < 1e-4
    np.testing.assert_allclose(np.sum(modes @ matrix * modes, axis=1), values, rtol=1e-3)


def assert_matches_oracle(waveforms, mask, d, radius, regularization=1e-3, islands=1):
    modes = modes_of(waveforms, mask, d, radius, regularization)
    assert modes.shape == (d, mask.sum()) and modes.dtype == np.float32
    phi = oracles.voxel_alignment_matrix(waveforms, mask, radius, regularization).toarray()
    assert_bottom_modes(modes, phi, islands)
    return modes


def image(values, affine=None):
    return nib.Nifti1Image(values.astype(np.float32), np.eye(4) if affine is None else affine)


def test_oracle_matches_scikit_learn():
    points = np.random.default_rng(0).normal(size=(101, 30)) * np.geomspace(1, 0.1, 30)
    neighbours = NearestNeighbors(n_neighbors=12).fit(points).kneighbors(return_distance=False)
    values, vectors = np.linalg.eigh(oracles.alignment_matrix(points, neighbours, 1e-3).toarray())
    embedding, cost = locally_linear_embedding(
        points, n_neighbors=12, n_components=1, method="modified", eigen_solver="dense"
    )
    assert cost == pytest.approx(values[1], rel=1e-8)
    assert abs(embedding[:, 0] @ vectors[:, 1]) == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize(
    ("box", "d", "radius", "regularization"),
    [
        (CENTRE, 40, 2, 1e-3),
        (EDGE, 40, 2, 1e-3),
        (EDGE, 20, 2, 0),
        (CENTRE, 60, 1, 1e-3),  # d > K
        (EDGE, 155, 1, 1e-6),
        (np.s_[32:39, 32:38, 14:20], 10, 3, 1e-3),  # T < K
    ],
)
def test_real_crops_match_the_oracle(real_data, box, d, radius, regularization):
    assert_matches_oracle(*real_crop(real_data, box), d, radius, regularization)


@pytest.mark.parametrize("regularization", [0, 1e-3])
def test_band_passed_crop_matches_the_oracle(real_data, regularization):
    waveforms, mask = real_crop(real_data, EDGE)
    assert_matches_oracle(band_passed(waveforms, 30).astype(np.float32), mask, 20, 2, regularization)


def test_coarse_real_run_matches_the_oracle(real_data):
    scan = read(real_data / "bold/haxby_25mm.nii.gz")[..., :200]
    mask = scan.std(axis=3) > 0
    assert_matches_oracle(scan[mask].T, mask, 20, 1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(1, 7), st.integers(3, 7), st.integers(4, 7)),
    density=st.sampled_from([0.3, 0.7, 1]),
    radius=st.integers(1, 2),
    times=st.sampled_from([8, 40]),
    regularization=st.sampled_from([0, 1e-3, 1]),
)
def test_any_mask_matches_the_oracle(shape, density, radius, times, regularization):
    mask = np.random.default_rng(sum(shape)).random(shape) < density
    mask[0, :2, :2] = True
    islands = connected_components(oracles.laplacian(mask, radius))[0]
    assert_matches_oracle(smooth_scan(shape, times)[mask].T, mask, 3, radius, regularization, islands)


def test_islands_add_no_false_modes():
    mask = np.zeros((14, 7, 7), bool)
    mask[:6] = mask[8:11, :3] = mask[13, 0, 0] = mask[13, 5:, 6] = True
    modes = assert_matches_oracle(smooth_scan(mask.shape, 30)[mask].T, mask, 12, 1, islands=4)
    assert np.abs(modes[:, : 6 * 49].sum(axis=1)).max() < 1e-3


def test_many_equal_islands_repeat_an_eigenvalue():
    mask = np.zeros((22, 14, 14), bool)
    mask[:5] = mask[7::3, ::4, :2] = mask[7::3, ::4, 6:8] = True  # a slab and 40 pairs
    assert_matches_oracle(smooth_scan(mask.shape, 30)[mask].T, mask, 60, 1, islands=41)
    assert_bottom_modes(reference_modes(mask, 1, 50), oracles.laplacian(mask, 1), islands=41)


@pytest.mark.parametrize("d", [1, 15, 30])
def test_copies_of_one_island_have_few_distinct_eigenvalues(d):
    mask = np.tile(np.pad(np.ones((3, 2, 2), bool), (0, 1)), (4, 4, 4))
    scan = np.tile(smooth_scan((4, 3, 3), 27), (4, 4, 4, 1))
    assert_matches_oracle(scan[mask].T, mask, d, 1, islands=64)


def test_a_mask_of_pairs_has_one_eigenvalue():
    mask = np.zeros((20, 20, 9), bool)
    mask[::2, ::2] = np.arange(9) % 3 < 2
    assert_matches_oracle(smooth_scan(mask.shape, 12)[mask].T, mask, 10, 1, islands=300)


def test_repeated_voxels_match_the_oracle():
    scan = smooth_scan((5, 4, 3), 20).repeat(2, 0).repeat(2, 1).repeat(2, 2)
    assert_matches_oracle(scan.reshape(-1, 20).T, np.ones(scan.shape[:3], bool), 10, 2)


def test_a_few_constant_voxels_match_the_oracle():
    mask = np.ones((7, 7, 6), bool)
    waveforms = smooth_scan(mask.shape, 30)[mask].T
    waveforms[:, ::17] = 0.1
    assert_matches_oracle(waveforms, mask, 10, 1)


@pytest.mark.parametrize("regularization", [0, 1e-3])
@pytest.mark.parametrize("kind", ["background", "shared", "ramps"])
def test_degenerate_scans_give_smooth_orthonormal_modes(kind, regularization):
    scan, mask = smooth_scan((12, 6, 6), 20), np.ones((12, 6, 6), bool)
    if kind == "background":
        scan[4:] = 0
    elif kind == "shared":
        scan[:] = scan[0, 0, 0]
    else:
        scan = np.moveaxis(np.indices(mask.shape), 0, 3) @ np.tile(np.eye(3, 4), 5)
    modes = modes_of(scan[mask].T, mask, 8, 1, regularization)
    assert np.abs(modes @ modes.T - np.eye(8)).max() < 1e-4
    assert np.abs(modes.sum(axis=1)).max() < 1e-3
    assert np.linalg.norm(modes @ reference_modes(mask, 1, 1)[0]) > 0.9


@pytest.mark.parametrize(("shape", "radius"), [((9, 9, 9), 1), ((12, 9, 7), 2), ((4, 4, 3), 4), ((150, 2, 1), 1)])
def test_reference_holds_the_laplacian_modes(shape, radius):
    mask = np.ones(shape, bool)
    assert_bottom_modes(reference_modes(mask, radius, 20), oracles.laplacian(mask, radius))


def test_modes_beyond_float32_are_reported():
    mask = np.ones((300, 1, 1), bool)  # along a line, the bottom eigenvalues are nearly zero
    with pytest.warns(UserWarning, match="imprecise"):
        modes_of(smooth_scan(mask.shape, 12)[mask].T, mask, 2, 1)


def test_a_solve_that_does_not_converge_is_explained(monkeypatch):
    monkeypatch.setattr(eigensolver, "MAX_STEPS", 1)
    with pytest.raises(InputError, match="did not converge"):
        reference_modes(np.ones((9, 9, 9), bool), 1, 5)


def test_thread_count_changes_no_bit():
    scan, results = image(smooth_scan((18, 16, 16), 24)), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            results.append(embed_lle(scan, n_components=20, radius=1).get_fdata())
    np.testing.assert_array_equal(*results)


def test_procrustes_rotation_matches_scipy():
    modes, reference = np.random.default_rng(0).normal(size=(2, 9, 50))
    expected = orthogonal_procrustes(modes[:6].T, reference[:6].T)[0].T
    np.testing.assert_allclose(rotation(overlap(modes, reference), 6, "procrustes"), expected, atol=1e-6)


def test_alignment_makes_subjects_agree():
    scans = [image(smooth_scan((9, 9, 9), 30, seed)) for seed in (0, 1)]
    reference = reference_modes(np.ones((9, 9, 9), bool), 1, 19).T
    plain, signed, turned = (
        np.array([embed_lle(scan, None, 19, 1, alignment=name).get_fdata().reshape(-1, 19) for scan in scans])
        for name in ("none", "sign", "procrustes")
    )
    np.testing.assert_array_equal(np.abs(signed), np.abs(plain))
    assert np.sum(signed * reference, axis=1).min() > -1e-6
    agreement = [np.median(np.sum(first * second, axis=0)) for first, second in (signed, turned)]
    assert agreement[1] > 2 * abs(agreement[0])
    expected = plain[0] @ orthogonal_procrustes(plain[0], reference)[0]
    np.testing.assert_allclose(turned[0], expected, atol=1e-4)


def test_paths_and_a_mask_on_another_grid(tmp_path):
    affine = np.diag([3.0, 3, 3, 1])
    mask = np.random.default_rng(0).random((7, 6, 5)) < 0.8
    scan = image(smooth_scan(mask.shape, 20), affine)
    nib.save(scan, tmp_path / "bold.nii.gz")
    nib.save(image(mask, affine).as_reoriented([[1, -1], [2, 1], [0, -1]]), tmp_path / "mask.nii")
    expected = embed_lle(scan, image(mask, affine), 5, 1)
    result = embed_lle(tmp_path / "bold.nii.gz", str(tmp_path / "mask.nii"), 5, 1)
    np.testing.assert_array_equal(result.get_fdata(), expected.get_fdata())
    np.testing.assert_array_equal(result.affine, affine)
    np.testing.assert_array_equal(result.get_fdata().any(axis=3), mask)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bold_img": image(np.ones((4, 4, 4)))}, "4D"),
        ({"bold_img": "missing.nii"}, "missing.nii"),
        ({"bold_img": np.ones((4, 4, 4, 9))}, "NIfTI"),
        ({"bold_img": image(np.ones((4, 4, 4, 9)))}, "changes over time"),
        ({"bold_img": image(np.full((4, 4, 4, 9), np.nan))}, "NaN"),
        ({"mask_img": image(np.zeros((4, 4, 4)))}, "no voxel"),
        ({"mask_img": image(np.ones((4, 4, 4, 2)))}, "3D"),
        ({"mask_img": image(np.ones((1, 1, 3)))}, "only 2 modes"),
        ({"n_components": 10}, "9 time points"),
        ({"n_components": 0}, "n_components"),
        ({"radius": 1.5}, "radius"),
        ({"radius": 5}, "GB"),
        ({"regularization": -1}, "regularization"),
        ({"alignment": "best"}, "procrustes"),
    ],
)
def test_bad_input_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        embed_lle(**{"bold_img": image(smooth_scan((4, 4, 4), 9)), "n_components": 3, **change})


def test_too_many_voxels_are_refused_with_the_memory_needed():
    check_embedding(1_000_000, 4, 60, 200)
    with pytest.raises(InputError, match=r"1,000,001 voxels .* [\d.]+ GB"):
        check_embedding(1_000_001, 2, 60, 200)


def test_a_subjects_job_imports_no_heavy_library():
    code = "import sys, fmridx.features.lle.embedding; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "nilearn", "pandas"} & set(loaded)
