"""One scan under two IDs."""

import numpy as np
import pytest

from fmridx.digests import matrix_digest, repeated_scans, same_scans, series_digest
from tests.inputs.studies import bold_rows, build, build_all, problems, series_rows, write_sheet
from tests.inputs.synthetic import BRAIN, OCTANTS, bold, image, series, table
from tests.two_step.networks import abide_series, band_pass

CHANGES = {
    "rounded": lambda x, rng: x.round(2),
    "rescaled": lambda x, rng: 100 + x * rng.uniform(0.1, 50, x.shape[1]),
    "reordered": lambda x, rng: rng.permutation(x, axis=1),
    "with a late start": lambda x, rng: x[len(x) // 4 :],
    "with an early end": lambda x, rng: x[: -len(x) // 4],
    "all at once": lambda x, rng: (3 * rng.permutation(x, axis=1)[4:-3] + 7).round(2).astype(np.float32),
}


def digests(runs):
    return np.array([series_digest(run) for run in runs])


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("length, regions", [(30, 4), (400, 60)])
def test_a_copy_matches_its_original_and_nothing_else(change, length, regions):
    rng = np.random.default_rng(0)
    runs = rng.normal(size=(10, length, regions))
    originals, copies = digests(runs), digests(CHANGES[change](run, rng) for run in runs)
    assert same_scans(originals, copies) == same_scans(copies, originals) == [(i, i) for i in range(10)]
    assert originals[0].nbytes < 400


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shared: rng.exponential(size=(20, 4)) @ (np.eye(4) + 0.5),
        lambda rng, shared: band_pass(rng.normal(size=(40, 4)), tr=0.72),
        lambda rng, shared: rng.normal(size=(60, 30)) + 5 * shared,
        lambda rng, shared: rng.normal(size=(60, 8)) + 20 * np.arange(60)[:, None],
        lambda rng, shared: np.vstack([np.full((3, 8), 50), rng.normal(size=(20, 8)), np.zeros((70, 8))]),
    ],
    ids=["tiny", "smooth", "one task", "one drift", "padded"],
)
def test_subjects_who_share_a_model_do_not_match(draw):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(60, 1))
    assert repeated_scans(digests(draw(rng, shared) for _ in range(300))) == []


def test_a_matrix_matches_its_series_and_its_copies():
    runs = np.random.default_rng(0).normal(size=(20, 80, 30))
    runs[:, :, 3] = np.nan
    matrices = [matrix_digest(np.corrcoef(run.T)[::-1, ::-1].round(3)) for run in runs]
    assert same_scans(digests(runs), matrices) == [(i, i) for i in range(20)]
    assert same_scans([], matrices) == [] and repeated_scans([matrices[0]] * 3) == [(0, 1), (0, 2)]


def test_real_series_match_only_their_own_copies(unpacked):
    runs = abide_series(unpacked, "USM")[:30]
    copies = digests(run[10:].round(1) for run in runs)
    assert same_scans(digests(runs), copies) == [(i, i) for i in range(30)]


def test_a_cohort_refuses_a_copy_in_any_run_and_stores_its_digests(tmp_path):
    rows = series_rows(tmp_path)
    rows[5] |= {"subject": "s3", "run": 2}
    cohort = write_sheet(tmp_path, rows)
    with np.load(tmp_path / build(tmp_path, cohort).summary["digests"]) as stored:
        found = same_scans(digests(series(i) for i in range(6)), stored["digests"])
        assert [stored["rows"][j] for _, j in found] == [0, 1, 2, 3, 4, 3]
    (tmp_path / "s5.tsv").write_text(table("ABCD", (10 * series(0)[3:]).round(2)))
    (problem,) = problems(tmp_path, cohort)
    assert "Subject s3" in problem and "same scan" in problem and "of subject s0" in problem


@pytest.mark.parametrize(
    "change",
    [
        lambda x: (1.5 * x[..., 5:]).round(),
        lambda x: x[..., :-8] * np.random.default_rng(0).uniform(1, 3, (*BRAIN.shape, 1)),
    ],
    ids=["rounded", "rescaled by voxel"],
)
def test_a_changed_and_turned_4d_scan_is_found(tmp_path, change):
    cohort = write_sheet(tmp_path, bold_rows(tmp_path), atlas="none")
    image(change(bold(0))).as_reoriented([[1, -1], [2, 1], [0, -1]]).to_filename(tmp_path / "s3.nii.gz")
    (problem,) = problems(tmp_path, cohort)
    assert "Subject s3" in problem and "same scan" in problem


def test_a_pool_refuses_the_series_of_a_members_4d_scan(tmp_path):
    a = write_sheet(tmp_path / "a", bold_rows(tmp_path / "a"), atlas=str(tmp_path / "a" / "atlas.nii.gz"))
    b = write_sheet(tmp_path / "b", [{"subject": 8, "group": "control", "timeseries": "s8.tsv"}])
    np.savetxt(tmp_path / "b" / "s8.tsv", np.transpose([bold(2)[i == OCTANTS].mean(axis=0) for i in range(1, 9)]))
    with pytest.raises(ValueError, match="same scan as .* of subject s2"):
        build_all(tmp_path, {"a": a, "b": b, "both": {"source": "pooled", "cohorts": ["a", "b"]}})
