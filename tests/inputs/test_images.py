"""4D cohorts: masks, grids and region averages."""

import nibabel as nib
import numpy as np
import pytest
from nilearn.maskers import NiftiLabelsMasker
from scipy.signal import detrend

from fmridx import limits
from fmridx.cohort import sizes
from fmridx.errors import InputError
from fmridx.sources.atlases import ABIDE
from fmridx.sources.reading.images import header_tr, open_scan, volumes
from tests.inputs.studies import bold_rows, build, listed, problems, write_sheet
from tests.inputs.synthetic import AFFINE, BRAIN, OCTANTS, bold, gzipped, image


@pytest.fixture
def cohort(tmp_path):
    return write_sheet(tmp_path, bold_rows(tmp_path, 6), atlas=str(tmp_path / "atlas.nii.gz"))


def shifted(millimetres):
    return AFFINE + np.outer([1, 0, 0, 0], [0, 0, 0, millimetres])


def test_waveforms_and_region_means(tmp_path, cohort):
    (tmp_path / "atlas.tsv").write_text("index\tname\n0\tBackground\n2\tSecond\n")
    emptied = bold(1, 30) * (OCTANTS != 3)[..., None]
    image(emptied).to_filename(tmp_path / "s1.nii.gz")
    built = build(tmp_path, cohort)
    mask = np.asarray(nib.load(built.mask_path()).dataobj, bool)
    np.testing.assert_array_equal(mask, BRAIN & (OCTANTS != 3))
    np.testing.assert_array_equal(built.waveforms(0), bold(0)[mask].T.astype(np.float32))
    expected = np.array([emptied[label == OCTANTS].mean(axis=0) for label in range(1, 9)]).T
    np.testing.assert_allclose(built.series()[1], np.where(expected == 0, np.nan, expected), rtol=1e-6)
    assert built.subjects.loc[1, ["time_points", "tr", "empty_regions"]].tolist() == [30, 2, 1]
    assert list(built.regions["name"][:3]) == ["1", "Second", "3"] and built.regions["x"][1] > 0
    assert (built.summary["samples"], built.summary["largest_image"]) == (230, BRAIN.size * 40)


def test_another_orientation_or_type_changes_nothing(tmp_path, cohort):
    before = build(tmp_path, cohort)
    waveforms, means = before.waveforms(0), before.series()[0]
    turned = image(np.where(BRAIN[..., None], bold(0), np.nan)).as_reoriented([[1, -1], [2, 1], [0, -1]])
    turned.to_filename(tmp_path / "s0.nii.gz")
    after = build(tmp_path, cohort)
    assert after.summary["masks"]["all"] == before.summary["masks"]["all"]
    np.testing.assert_array_equal(after.waveforms(0), waveforms)
    np.testing.assert_allclose(after.series()[0], means)
    scaled = image(bold(0))
    scaled.set_data_dtype(np.int16)
    scaled.to_filename(tmp_path / "s0.nii.gz")
    np.testing.assert_allclose(build(tmp_path, cohort).waveforms(0), waveforms, atol=0.02)


def test_another_grid_is_interpolated_through_its_affine(tmp_path, cohort):
    affine = np.array([[-11.0, 0, 0, 90], [0, 13, 0, -130], [0, 0, 12, -80], [0, 0, 0, 1]])
    weights = np.random.default_rng(0).normal(size=(3, 40))
    points = nib.affines.apply_affine(affine, np.moveaxis(np.indices((18, 18, 16)), 0, -1))
    image(1000 + points @ weights, affine).to_filename(tmp_path / "s0.nii.gz")  # linear in space
    expected = 1000 + nib.affines.apply_affine(AFFINE, np.argwhere(BRAIN)) @ weights
    np.testing.assert_allclose(build(tmp_path, cohort).waveforms(0), expected.T, atol=0.1)


def test_the_training_mask_ignores_held_out_scans_and_a_fixed_mask_all(tmp_path):
    rows = [row | {"partition": "test" if i else "train"} for i, row in enumerate(bold_rows(tmp_path))]
    cohort = write_sheet(tmp_path, rows)
    before = build(tmp_path, cohort, need_regions=False).summary
    assert (before["n_regions"], before["series"]) == (0, {})
    for i in (1, 2, 3):
        image(bold(i) * (OCTANTS != 3)[..., None], shifted(1)).to_filename(tmp_path / f"s{i}.nii.gz")
    after = build(tmp_path, cohort, need_regions=False).summary["masks"]
    assert after["train"] == before["masks"]["train"] and after["all"] != before["masks"]["all"]
    image(OCTANTS == 1).to_filename(tmp_path / "mask.nii")
    fixed = build(tmp_path, cohort | {"mask": str(tmp_path / "mask.nii")}, need_regions=False).summary
    assert len(set(fixed["masks"].values())) == 1 and fixed["voxels"] == (OCTANTS == 1).sum()


def test_runs_are_centred_and_joined(tmp_path):
    rows = bold_rows(tmp_path)
    rows[2] |= {"subject": "s0", "run": 2}
    runs = [bold(i)[BRAIN].T for i in (0, 2)]
    built = build(tmp_path, write_sheet(tmp_path, rows, atlas="none"))
    np.testing.assert_allclose(built.waveforms(0), np.vstack([x - x.mean(axis=0) for x in runs]), atol=1e-3)


def test_bad_scans_are_all_named(tmp_path):
    cohort = write_sheet(tmp_path, bold_rows(tmp_path, 9), atlas=str(tmp_path / "atlas.nii.gz"))
    path = {i: tmp_path / f"s{i}.nii.gz" for i in range(9)}
    image(bold(0)[..., 0]).to_filename(path[0])
    path[1].write_bytes(path[1].read_bytes()[:-6])
    image(bold(2), shifted(300)).to_filename(path[2])
    image(bold(3), shifted(54)).to_filename(path[3])
    image(np.ones_like(bold(4))).to_filename(path[4])
    path[5].write_text("<html>")
    image(bold(6)).as_reoriented([[0, -1], [1, 1], [2, 1]]).to_filename(path[7])
    path[8].unlink()
    causes = [
        "3D image",
        "cut short",
        "atlas's space",
        "atlas's space",
        "no voxel",
        "no NIfTI",
        "same scan",
        "not exist",
    ]
    for i, cause, problem in zip([0, 1, 2, 3, 4, 5, 7, 8], causes, problems(tmp_path, cohort), strict=True):
        assert f"Subject s{i}: {path[i]}" in problem and cause in problem


def test_without_an_atlas_scans_need_only_share_a_space(tmp_path, cohort):
    for i in range(1, 6):
        image(bold(i), shifted(300)).to_filename(tmp_path / f"s{i}.nii.gz")
    (problem,) = problems(tmp_path, cohort, need_regions=False)
    assert "s0.nii.gz covers only 0%" in problem


@pytest.mark.parametrize(
    "step, unit, tr", [(2000, "msec", 2), (0.72, "sec", 0.72), (1, "unknown", None), (2000, "sec", None)]
)
def test_the_headers_repetition_time(step, unit, tr):
    scan = image(bold(0, 2), tr=step)
    scan.header.set_xyzt_units("mm", unit)
    assert header_tr(scan) == tr


@pytest.mark.parametrize(
    "atlas", ["aal", "HarvardOxford-cort-maxprob-thr25-2mm.nii.gz", "atl-Anatom_space-MNI_dseg.nii"]
)
def test_real_region_means_match_nilearn(tmp_path, real_data, unpacked, atlas):
    scan = nib.load(real_data / "bold" / "opennft_bold_mni3mm.nii.gz").slicer[..., :20]
    scan.to_filename(tmp_path / "scan.nii")
    labels = (
        unpacked / "fcp-indi" / ABIDE / "Resources/aal_roi_atlas.nii.gz"
        if atlas == "aal"
        else real_data / "atlases" / atlas
    )
    built = build(
        tmp_path, write_sheet(tmp_path, [{"subject": 1, "bold": "scan.nii"}], control=None, atlas=str(labels))
    )
    masker = NiftiLabelsMasker(labels, standardize=None)
    expected = masker.fit_transform(nib.Nifti1Image(scan.get_fdata(), scan.affine))
    columns = built.regions["label"].isin(masker.labels_).to_numpy()
    np.testing.assert_allclose(np.nan_to_num(built.series()[0][:, columns]), expected, rtol=1e-5)
    assert np.isnan(built.series()[0][:, ~columns]).all()


def test_a_real_native_scan_gets_a_brain_mask_but_no_atlas(tmp_path, real_data, unpacked):
    nib.load(real_data / "bold" / "opennft_bold.nii.gz").slicer[..., :20].to_filename(tmp_path / "scan.nii")
    cohort = write_sheet(tmp_path, [{"subject": 1, "bold": "scan.nii"}], control=None)
    assert "atlas's space" in problems(tmp_path, cohort, mirrors={"fcp_indi": str(unpacked / "fcp-indi")})[0]
    ours = nib.load(build(tmp_path, cohort, need_regions=False).mask_path()).get_fdata()
    theirs = nib.load(real_data / "bold" / "opennft_epi_mask.nii.gz").get_fdata()
    assert 2 * (ours * theirs).sum() / (ours + theirs).sum() > 0.85


@pytest.mark.parametrize("bad", [np.nan, np.inf, 0])
def test_a_volume_without_values_is_refused(tmp_path, cohort, bad):
    scan = bold(0)
    scan[..., 6] = bad
    image(scan).to_filename(tmp_path / "s0.nii.gz")
    (problem,) = problems(tmp_path, cohort)
    assert "Subject s0" in problem and "volume 7" in problem


def test_voxels_that_lack_a_value_once_are_left_out(tmp_path, cohort):
    scan, holes = bold(0), BRAIN & (np.random.default_rng(0).random(BRAIN.shape) < 0.03)
    scan[holes, 6] = -np.inf
    image(scan).to_filename(tmp_path / "s0.nii.gz")
    image(BRAIN).to_filename(tmp_path / "mask.nii")
    built = build(tmp_path, cohort | {"mask": str(tmp_path / "mask.nii")})
    expected = np.array([scan[(label == OCTANTS) & ~holes].mean(axis=0) for label in range(1, 9)]).T
    np.testing.assert_allclose(built.series()[0], expected, rtol=1e-6)
    assert not built.waveforms(0)[:, holes[BRAIN]].any() and "NaN or infinite" in built.notes


def test_waveforms_can_be_denoised_without_the_filter(tmp_path, cohort):
    built = build(tmp_path, cohort | {"denoise": True}, denoise={"strategy": "none"})
    np.testing.assert_allclose(built.waveforms(0, band_pass=False), detrend(bold(0)[BRAIN].T, axis=0), atol=1e-3)
    assert built.waveforms(0).std() < 0.8 * built.waveforms(0, band_pass=False).std()


def with_header(path, **fields):
    """Save a small scan whose header says otherwise, and return the path."""
    content = image(bold(0, 12)).to_bytes()
    header = nib.Nifti1Header(content[:348], check=False)
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(gzipped(header.binaryblock + content[348:]))
    return path


@pytest.mark.parametrize(
    "fields",
    [
        {"dim": [4, 3000, 3000, 3000, 100, 1, 1, 1]},
        {"dim": [4, 9, 11, 9, 3000, 1, 1, 1]},
        {"dim": [4, 9, 0, 9, 12, 1, 1, 1]},
        {"dim": [4, -9, 11, 9, 12, 1, 1, 1]},
        {"dim": [0, 9, 11, 9, 12, 1, 1, 1]},
        {"datatype": 77},
        {"vox_offset": np.nan},
        {"vox_offset": 1e30},
        {"scl_slope": 2, "scl_inter": np.inf},
        {"srow_x": [np.nan] * 4},
        {"sform_code": 0, "qform_code": 1, "quatern_b": 3},
    ],
    ids=str,
)
def test_a_damaged_header_is_refused(tmp_path, fields):
    path = with_header(tmp_path / "scan.nii.gz", **fields)
    with pytest.raises(InputError, match="scan.nii.gz"):
        list(volumes(open_scan(path)))


@pytest.mark.parametrize("units, tr", [(7 + 8, 2), (2 + 56, None), (2 + 32, None), (255, None)])
def test_unknown_units_give_no_repetition_time(tmp_path, units, tr):
    assert header_tr(open_scan(with_header(tmp_path / "scan.nii.gz", xyzt_units=units))) == tr


def test_what_is_past_a_limit_is_refused_from_its_start(tmp_path, cohort, monkeypatch):
    with pytest.raises(InputError, match="limits are 25,000,000 voxels a volume"):
        open_scan(nib.Nifti1Image(np.broadcast_to(np.int8(0), (300, 300, 300, 2)), AFFINE))
    (tmp_path / "s0.nii.gz").write_bytes(gzipped(image(bold(0)).to_bytes()[:-8000]))  # its end is never reached
    listing = listed(tmp_path, cohort)
    for module in (limits, sizes):
        monkeypatch.setattr(module, "MAX_VOXELS", 100)
    sizes.refuse_oversized("mine", listing, None, embedded=False)
    with pytest.raises(InputError, match=f"share about {BRAIN.sum()} voxels"):
        sizes.refuse_oversized("mine", listing, None, embedded=True)
    np.save(tmp_path / "wide.npy", np.random.default_rng(0).normal(size=(12, 1201)))
    wide = write_sheet(tmp_path, [{"subject": 1, "timeseries": "wide.npy"}], control=None)
    with pytest.raises(InputError, match="1,201 regions"):
        sizes.refuse_oversized("mine", listed(tmp_path, wide), None, embedded=False)
    np.save(tmp_path / "wide.npy", np.eye(1201) / 2 + 0.5)
    with pytest.raises(InputError, match="1,201 regions"):
        sizes.refuse_oversized("mine", listed(tmp_path, wide | {"layout": "correlation"}), None, embedded=False)
