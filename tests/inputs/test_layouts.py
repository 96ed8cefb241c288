"""What only a whole cohort shows of its files, and ready-made correlation matrices."""

import tarfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.signal import lfilter

from fmridx.cohort.orientation import Neighbours, transposition
from fmridx.cohort.quality import motion_dependence, region_coverage
from fmridx.errors import InputError
from fmridx.features.covariance import correlation, pair_features, partial_correlation, shrunk_correlation
from fmridx.series import SeriesSet
from fmridx.sources.reading.correlations import read_correlations
from fmridx.sources.reading.matrices import read_series
from tests.inputs.studies import build, build_all, problems, series_rows, write_sheet
from tests.inputs.synthetic import series, table

R = np.corrcoef(series(0, 30, 5).T)
NAMES = list("ABCDE")
LOWER = np.tril_indices(5, -1)


def brain(subject, length, regions, smoothness):
    """Series in which each region leans on the one before it, by an amount that all subjects share."""
    values = lfilter([1], [1, -smoothness], series(subject, length, regions), axis=0)
    for region, weight in enumerate(np.random.default_rng(99).uniform(0, 0.95, regions - 1), 1):
        values[:, region] += weight * values[:, region - 1]
    return values


def saved(folder, arrays, first=0, **cohort):
    rows = [row | {"timeseries": f"{i}.npy"} for i, row in enumerate(series_rows(folder, len(arrays), first=first))]
    for i, values in enumerate(arrays):
        np.save(folder / f"{i}.npy", values)
    return write_sheet(folder, rows, **cohort)


@pytest.mark.parametrize("smoothness", [0, 0.3, 0.8])
@pytest.mark.parametrize("length, regions", [(150, 12), (100, 100), (40, 200)])
def test_the_regions_axis_is_found_whichever_is_longer_or_smoother(length, regions, smoothness):
    cohort = [brain(subject, length, regions, smoothness) for subject in range(6)]
    assert not transposition([Neighbours.of(values) for values in cohort])
    assert transposition([Neighbours.of(values.T) for values in cohort])


def test_noise_is_never_called_transposed():
    rng = np.random.default_rng(0)
    for _ in range(200):
        count, length, regions = rng.integers(2, 12), rng.integers(10, 60), rng.integers(2, 40)
        assert not transposition([Neighbours.of(rng.normal(size=(length, regions))) for _ in range(count)])


def test_real_series_show_their_orientation_in_any_five_subjects(real_data):
    with tarfile.open(real_data / "cni.tar.bz2", "r|bz2") as archive:
        files = (archive.extractfile(one) for one in archive if "series/sub" in one.name)
        cohort = [np.loadtxt(next(files), delimiter=",")[:, :116] for _ in range(30)]  # square, one row a region
    for start in range(0, 30, 5):
        assert transposition([Neighbours.of(values) for values in cohort[start : start + 5]])
        assert not transposition([Neighbours.of(values.T) for values in cohort[start : start + 5]])


@pytest.mark.parametrize("lengths", [[40] * 6, [16, 16, 20, 20, 20, 20]])
def test_the_layout_settles_a_transposed_cohort(tmp_path, lengths):
    cohort = [brain(subject, length, 30, 0.6) for subject, length in enumerate(lengths)]
    settings = saved(tmp_path, [values.T for values in cohort])
    (problem,) = problems(tmp_path, settings)
    assert "0.npy of subject s0" in problem and "`layout: region_by_time`" in problem
    np.testing.assert_array_equal(build(tmp_path, settings | {"layout": "region_by_time"}).series()[1], cohort[1])
    if len(set(lengths)) == 1:
        assert build(tmp_path, settings | {"layout": "time_by_region"}).summary["n_regions"] == 40


def test_a_first_row_that_all_files_share_is_no_time_point(tmp_path):
    cohort = [np.vstack([[40, 7, 19, 3], (100 + 9 * series(i)).round()]) for i in range(6)]
    assert "starts with the same numbers" in problems(tmp_path, saved(tmp_path, cohort))[0]
    build(tmp_path, saved(tmp_path, [values[1:] - values[1] for values in cohort]))


def with_diagonal(matrix, value):
    return np.where(np.eye(len(matrix)), value, matrix)


Z = np.arctanh(with_diagonal(R, 0))
NETCC = "# 5  # Number of network ROIs\n# 2  # Number of netcc matrices\n# WITH_ROI_LABELS\n a b c d e\n 1 2 3 4 9\n"
MATRICES = {
    "plain.txt": ("correlation", lambda path: np.savetxt(path, R)),
    "zeros.txt": ("correlation", lambda path: np.savetxt(path, with_diagonal(R, 0))),
    "blank.txt": ("correlation", lambda path: np.savetxt(path, with_diagonal(R, np.nan))),
    "upper.txt": ("correlation", lambda path: np.savetxt(path, np.triu(R, 1))),
    "lower.csv": ("correlation", lambda path: pd.DataFrame(R, NAMES, NAMES).where(np.tri(5) > 0).to_csv(path)),
    "named.csv": ("correlation", lambda path: pd.DataFrame(R, NAMES, NAMES).to_csv(path)),
    "header.csv": ("correlation", lambda path: pd.DataFrame(R, NAMES, NAMES).to_csv(path, index=False)),
    "pandas.csv": ("correlation", lambda path: pd.DataFrame(R).to_csv(path)),
    "labels.csv": ("correlation", lambda path: pd.DataFrame(R, range(11, 16), range(11, 16)).to_csv(path)),
    "ROICorrelation.mat": ("correlation", lambda path: savemat(path, {"ROICorrelation": R})),
    "a.netcc": ("fisher_z", lambda path: path.write_text(f"{NETCC}# CC\n{table(None, R)}# FZ\n{table(None, Z)}")),
    "infinite.txt": ("fisher_z", lambda path: np.savetxt(path, with_diagonal(Z, np.inf))),
    "matlab.csv": ("fisher_z", lambda path: path.write_text(table(None, with_diagonal(Z, np.inf), ",").title())),
    "infinite.csv": ("fisher_z", lambda path: pd.DataFrame(with_diagonal(Z, np.inf), NAMES, NAMES).to_csv(path)),
    "capped.npy": ("fisher_z", lambda path: np.save(path, with_diagonal(Z, 18.7))),
    "z.npy": ("fisher_z", lambda path: np.save(path, Z)),
}


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_is_no_series_and_is_read_under_its_layout(tmp_path, name):
    layout, write = MATRICES[name]
    write(tmp_path / name)
    for series_layout in (None, "region_by_time"):
        with pytest.raises(InputError, match="is a connectivity matrix.*`layout: correlation`"):
            read_series(tmp_path / name, series_layout)
    np.testing.assert_allclose(read_correlations(tmp_path / name, layout).values, R, atol=1e-12)


@pytest.mark.parametrize(
    "values, layout, cause",
    [
        (with_diagonal(Z, np.inf), "correlation", "`layout: fisher_z`"),
        (with_diagonal(Z, 4), "correlation", "`layout: fisher_z`"),
        (10 * Z, "correlation", "between -1 and 1"),
        (np.cov(series(0, 30, 5).T), "correlation", "covariance"),
        (np.cov(series(0, 30, 5).T), "fisher_z", "covariance"),
        (R, "fisher_z", "`layout: correlation`"),
        (100 * Z, "fisher_z", "not Fisher's z"),
        (series(0, 5, 5), "correlation", "not symmetric"),
        (series(0), "correlation", "30 rows and 4 columns"),
        (np.where(R[0, 1].round(9) == R.round(9), np.nan, R), "correlation", "row 1 of column 2 is missing"),
    ],
)
def test_what_is_not_that_kind_of_matrix_is_refused(tmp_path, values, layout, cause):
    np.save(tmp_path / "x.npy", values)
    with pytest.raises(InputError, match=cause):
        read_correlations(tmp_path / "x.npy", layout)


def test_a_cohort_of_matrices(tmp_path):
    rows = [row | {"motion": i / 10} for i, row in enumerate(series_rows(tmp_path))]
    truth = [np.corrcoef(series(i, 30, 5).T) for i in range(6)]
    for i, matrix in enumerate(truth):
        frame = pd.DataFrame(matrix, NAMES, NAMES)
        if i == 1:
            frame["A"] = frame.loc["A"] = 0.0
        (frame.iloc[::-1, ::-1] if i == 2 else frame).to_csv(tmp_path / f"s{i}.tsv", sep="\t")
    truth[1][0] = truth[1][:, 0] = np.nan
    cohort = write_sheet(tmp_path, rows, layout="correlation")
    built = build(tmp_path, cohort)
    assert built.summary["kind"] == "matrix" and list(built.subjects["empty_regions"][:3]) == [0, 1, 0]
    scans = SeriesSet(built.series(), [np.nan] * 6)
    np.testing.assert_allclose(pair_features(correlation, scans), [matrix[LOWER] for matrix in truth])
    precision = np.linalg.inv(0.9 * truth[2] + 0.1 * np.eye(5))
    partial = -precision / np.sqrt(np.outer(*[np.diag(precision)] * 2))
    np.testing.assert_allclose(pair_features(partial_correlation, scans)[2], partial[LOWER])
    assert list(region_coverage(scans.series, built.regions)["empty"]) == [1, 0, 0, 0, 0]
    last_edge = motion_dependence(scans.series, built.subjects["motion"])["r"][-1]
    assert last_edge == pytest.approx(np.corrcoef([matrix[3, 4] for matrix in truth], range(6))[0, 1])
    assert "cannot be denoised" in problems(tmp_path, cohort | {"denoise": True})[0]
    assert "known length" in problems(tmp_path, cohort, min_minutes=1)[0]


def test_a_thresholded_matrix_is_made_positive_definite():
    matrix = np.corrcoef(series(0, 12, 40).T)
    matrix[np.abs(matrix) < 0.3] = 0
    shrunk = np.eye(40) / 2
    shrunk[np.tril_indices(40, -1)] = shrunk_correlation(matrix)
    assert np.linalg.eigvalsh(matrix)[0] < -0.2 and np.linalg.eigvalsh(shrunk + shrunk.T)[0] > 0.099


def test_series_pooled_with_matrices_are_shrunk_alike(tmp_path):
    matrices = saved(tmp_path / "a", [np.corrcoef(series(i).T) for i in range(4)], layout="correlation")
    cohorts = {"a": matrices, "b": saved(tmp_path / "b", [series(i) for i in range(4, 8)], first=4)}
    built = build_all(tmp_path, cohorts | {"both": {"source": "pooled", "cohorts": ["a", "b"]}})
    expected = [0.9 * np.corrcoef(series(i).T)[np.tril_indices(4, -1)] for i in range(8)]
    assert built.summary["kind"] == "matrix"
    np.testing.assert_allclose(pair_features(shrunk_correlation, SeriesSet(built.series(), [2.0] * 8)), expected)


@pytest.mark.parametrize("heading", ["ts_{}", "Sample {}", "Zeit{}", "V{}"])
def test_a_header_that_only_counts_does_not_say_which_way_time_runs(tmp_path, heading):
    rows = series_rows(tmp_path)
    for transposed in (False, True):
        for i, row in enumerate(rows):
            values = brain(i, 40, 30, 0.6).T if transposed else brain(i, 40, 30, 0.6)
            (tmp_path / row["timeseries"]).write_text(table([*map(heading.format, range(values.shape[1]))], values))
        if transposed:
            assert "looks transposed" in problems(tmp_path, write_sheet(tmp_path, rows))[0]
        else:
            assert build(tmp_path, write_sheet(tmp_path, rows)).summary["n_regions"] == 30


def test_a_row_of_voxel_counts_under_the_names_is_no_time_point(tmp_path):
    rows = series_rows(tmp_path)
    for i, row in enumerate(rows):
        (tmp_path / row["timeseries"]).write_text(table("ABCD", [[300, 300, 512, 77], *series(i)]))
    assert "starts with the same numbers" in problems(tmp_path, write_sheet(tmp_path, rows))[0]


def test_one_volume_that_outweighs_the_rest_is_named(tmp_path):
    cohort = [series(i) for i in range(4)]
    cohort[2][7] += 50
    assert "most of the variance in 1 subject (s2)" in build(tmp_path, saved(tmp_path, cohort)).notes


def test_a_column_of_times_shows_where_volumes_were_deleted(tmp_path):
    kept, whole = np.delete(np.arange(35), [4, 5, 6, 7, 20]), np.arange(30)
    clocks = [kept + 1, (0.735 * kept).round(2), (1.1 * whole).round(), whole + 1e6 * (whole > 14)]
    built = build(tmp_path, saved(tmp_path, [np.column_stack([one, series(i)]) for i, one in enumerate(clocks)]))
    np.testing.assert_array_equal(built.series_set().times, [kept, kept, whole, whole])
    np.testing.assert_array_equal(built.series(), [series(i) for i in range(4)])
    assert built.subjects[["time_points", "scrubbed"]].to_numpy().tolist() == [[30, 5], [30, 5], [30, 0], [30, 0]]
