"""Region series as people save them."""

import gzip

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from fmridx.errors import InputError
from fmridx.sources.reading.matrices import read_series
from fmridx.sources.reading.spreadsheets import read_text
from tests.inputs.synthetic import series, table

X = series(0, 12, 4)
NAMES = ["Left A", "b_2", "Région", "D"]
LABELS = ["2001", "2002", "21", "7"]


def roi_stats(values, labels=LABELS, start="File\tSub-brick", row="my scan.nii.gz\t{}[?]", statistics=("Mean",)):
    """As 3dROIstats prints it. Statistics after the first are 99."""
    lines = [start + "".join(f"\t{statistic}_{label}  " for label in labels for statistic in statistics)]
    for time, volume in enumerate(values):
        lines.append(row.format(time) + "".join(f"\t{x}" + "\t99" * (len(statistics) - 1) for x in volume))
    return "\n".join(lines) + "\n"


def ptseries(values, names, tr):
    voxels = [nib.cifti2.BrainModelAxis.from_surface(np.array([i]), 10, "CortexLeft") for i in range(len(names))]
    parcels = nib.cifti2.ParcelsAxis.from_brain_models(list(zip(names, voxels, strict=True)))
    return nib.Cifti2Image(values, (nib.cifti2.SeriesAxis(0, tr, len(values)), parcels))


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    delimiter=st.sampled_from(["\t", ";", ",", " ", "   ", ", ", " ; "]),
    comma=st.booleans(),
    header=st.sampled_from([None, ["A", "B", "C", "D"], ["#2001", "#2002", "#21", "#7"], ["2001", "2002", "21", "7"]]),
    missing=st.sampled_from([None, "n/a", "NaN", "NA", "0"]),
    where=st.integers(0, 3),
    title=st.sampled_from(["", "Series\n\n", "# made by a tool in the year 2020\n"]),
    end=st.sampled_from(["\n", "\r\n", "\r", " \n", "\n\n"]),
    trailing=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_ordinary_text_form(
    tmp_path_factory, delimiter, comma, header, missing, where, title, end, trailing, encoding
):
    cells, expected = X.astype(str), X.copy()
    if comma and "," not in delimiter:
        cells = np.char.replace(cells, ".", ",")
    if missing:
        cells[:, where], expected[:, where] = missing, np.nan
    text = title + table(header, cells, delimiter).replace("\n", delimiter * trailing + "\n")
    path = tmp_path_factory.getbasetemp() / "series.txt"
    path.write_bytes(text.replace("\n", end).encode(encoding))
    values, names, *_ = read_series(path)
    np.testing.assert_array_equal(values, expected)
    assert names == (header and [name.lstrip("#") for name in header])


@pytest.mark.parametrize(
    "write, names",
    [
        (lambda path: pd.DataFrame(X, columns=NAMES).to_csv(path), NAMES),
        (lambda path: pd.DataFrame(X).to_csv(path), None),
        (lambda path: pd.DataFrame(X).to_csv(path, index=False), None),
        (lambda path: pd.DataFrame(X, columns=NAMES).to_csv(path, sep=";", decimal=",", encoding="cp1252"), NAMES),
        (lambda path: pd.DataFrame(X, columns=NAMES).to_csv(path, decimal=",", index=False), NAMES),
        (lambda path: pd.DataFrame(X, columns=NAMES).to_csv(path, sep=" ", quoting=1, index_label=False), NAMES),
        (lambda path: pd.DataFrame(X, np.arange(12) * 0.72, NAMES).to_csv(path, index_label="time"), NAMES),
        (lambda path: np.savetxt(path, X, header="A B C D"), list("ABCD")),
        (lambda path: np.savetxt(path, X), None),
    ],
)
def test_what_tools_write(tmp_path, write, names):
    write(tmp_path / "x.csv")
    values, found, *_ = read_series(tmp_path / "x.csv")
    np.testing.assert_array_equal(values, X)
    assert found == names


def test_blank_columns_integers_and_arrays(tmp_path):
    pd.DataFrame(X, columns=NAMES).assign(**{"Left A": np.nan, "D": np.nan}).to_csv(tmp_path / "x.csv", index=False)
    assert np.isnan(read_series(tmp_path / "x.csv").values[0]).tolist() == [True, False, False, True]
    whole = (1000 + 50 * X).astype(int)
    np.savetxt(tmp_path / "x.1D", whole, "%d")
    np.save(tmp_path / "x.npy", whole)
    for name in ("x.1D", "x.npy"):
        np.testing.assert_array_equal(read_series(tmp_path / name).values, whole)


@pytest.mark.parametrize(
    "text, cause",
    [
        (table(None, X)[:-15], "line 12: 3 values .* cut short"),
        (table(None, X).replace(str(X[5, 2]), "n/a"), "time point 6 of column 3 is missing"),
        (table(None, X).replace(str(X[5, 2]), "inf"), "time point 6 of column 3"),
        (table(None, X).replace(str(X[5, 2]), "1,234"), "line 6: '1,234' is not a plain number"),
        (table(None, X).replace(str(X[0, 2]), "oops"), "line 1: 'oops'"),
        (table(None, [[name, *column] for name, column in zip(NAMES, X.T, strict=True)]), "transpose"),
        (table(None, X).replace(str(X[0, 0]), "#DIV/0!"), "line 1: '#DIV/0!'"),
        (table("AB", X), "2 names in its header, over 4 columns"),
        (table("ABC", X), "has no name"),
        ("<html><body>Sorry</body></html>", "no rows of numbers"),
        ("", "is empty"),
        (table(["A", "B", "C", "framewise_displacement"], X), "framewise_displacement is not a region"),
        (table(["A", "B", "csf", "white_matter"], X), "white_matter is not a region"),
        (table([*"ABCD", "keep"], np.column_stack([X, np.arange(12) % 5 > 0])), "keep holds only 0 and 1"),
        (table(None, X).replace(str(X[5, 2]), "-9999"), "time point 6 of column 3 is missing"),
        (table(None, np.triu(np.cov(X))), "connectivity matrix"),
        (pd.DataFrame(np.corrcoef(X), range(1, 13), list("ABCDEFGHIJKL")).reset_index().to_csv(), "connectivity"),
        (roi_stats(X)[:-12], "line 13: not one value"),
        (roi_stats(X).replace("Mean", "Sigma"), "no regions' means"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    (tmp_path / "x.tsv").write_text(text)
    with pytest.raises(InputError, match=f"x.tsv.*{cause}"):
        read_series(tmp_path / "x.tsv")


def text(content):
    return lambda path: path.write_text(content, "utf-8")


FORMATS = {
    "athena_TCs.1D": (text(roi_stats(X)), LABELS),
    "spaces.1D": (text(roi_stats(X).replace("\t", "  ")), LABELS),
    "1Dformat.1D": (text(roi_stats(X, start="#File\tSub-brick\n#", row="#scan.nii\t{}[?]\n")), LABELS),
    "1Dformat_one_line.1D": (text(roi_stats(X, start="#File\tSub-brick", row="#scan.nii\t{}[?]\n")), LABELS),
    "1DRformat.1D": (text(roi_stats(X, start="name\t", row="scan_{}")), LABELS),
    "statistics.1D": (text(roi_stats(X, statistics=("Mean", "NZMean", "NZcount"))), LABELS),
    "nzmean.1D": (text(roi_stats(X, statistics=("NZMean",))), LABELS),
    "label_table.1D": (text(roi_stats(X, ["1", "ctx_lh_G", "Left-Pu", "7"])), ["1", "ctx_lh_G", "Left-Pu", "7"]),
    "joined.1D": (text(roi_stats(X[:5]) + roi_stats(X[5:])), LABELS),
    "cpac.1D": (text(table([f"Mean_{label}" for label in LABELS], X)), LABELS),
    "plain.netts": (lambda path: np.savetxt(path, X.T), None),
    "labelled.netts": (lambda path: np.savetxt(path, np.column_stack([np.array(LABELS, int), X.T])), LABELS),
    "ROISignals_01.mat": (lambda path: savemat(path, {"ROISignals": X, "other": np.eye(3)}), None),
    "own.mat": (lambda path: savemat(path, {"ts": X, "tr": 2, "labels": [1, 2, 3, 4]}), None),
    "ROISignals_01.txt": (lambda path: np.savetxt(path, X, "%24.16e", "\t", "\t\n"), None),
    "a.ptseries.nii": (lambda path: ptseries(X, NAMES, 0.8).to_filename(path), NAMES),
    "float_labels.tsv": (text(table([f"{label}.0" for label in LABELS], X)), LABELS),
    "savetxt_labels.txt": (lambda path: np.savetxt(path, np.vstack([np.array(LABELS, int), X])), LABELS),
    "labels.npy": (lambda path: np.save(path, np.vstack([np.array(LABELS, int), X])), LABELS),
    "units.tsv": (text(table(NAMES, [["a.u."] * 4, *X])), NAMES),
    "dashes.tsv": (text(table(["time", *NAMES], [["s", *"----"], *np.column_stack([range(12), X])])), NAMES),
    "no_units.tsv": (text(table(NAMES, [[*"----"], *X])), NAMES),
    "networks.tsv": (text(table(["Vis", "Vis", "DMN", "DMN"], [NAMES, ["%"] * 4, *X])), NAMES),
    "background.tsv": (text(table(["Background", *NAMES], np.column_stack([X.sum(axis=1), X]))), NAMES),
    "label_0.tsv": (text(table(["0", *LABELS], np.column_stack([X.sum(axis=1), X]))), LABELS),
    "bookkeeping.tsv": (
        text(table(["subject", "session", "run", "t", *NAMES], np.column_stack([np.ones((12, 3)), range(12), X]))),
        NAMES,
    ),
    "counters.tsv": (text(table(None, np.column_stack([np.arange(12)[:, None] * [1, 2, 0.72, -1], X]))), None),
    "clock.csv": (text(table(["time", *NAMES], [[f"00:{2 * i:02}", *row] for i, row in enumerate(X)], ",")), NAMES),
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_tools_format(tmp_path, name):
    write, names = FORMATS[name]
    write(tmp_path / name)
    read = read_series(tmp_path / name)
    np.testing.assert_array_equal(read.values, X)
    assert read.names == names and read.tr == (0.8 if "ptseries" in name else None)


@pytest.mark.parametrize("name", [name for name in FORMATS if name.endswith((".mat", ".nii", ".npy"))])
def test_a_binary_file_that_is_cut_short(tmp_path, name):
    FORMATS[name][0](tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    for length in (0, 30, 150, len(whole) - 9):
        (tmp_path / name).write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_series(tmp_path / name)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("where", [0, 4])
@pytest.mark.parametrize(
    "counter",
    [np.arange(60).cumsum() % 7 + 8 * np.arange(60), (0.735 * np.arange(60)).round(2), np.arange(60) // 2]
    + [np.delete(np.arange(64), [3, 4, 20, 41]), np.arange(60) % 10, np.arange(-10, 110, 2)],
    ids=["jitter", "rounded", "repeated", "scrubbed", "restarts", "negative"],
)
def test_a_column_that_counts_time_is_no_region(tmp_path, counter, where, header):
    values, names = series(1, 60), [*NAMES[:where], "Zeit", *NAMES[where:]]
    (tmp_path / "x.tsv").write_text(table(header and names, np.insert(values, where, counter, axis=1)), "utf-8")
    np.testing.assert_array_equal(read_series(tmp_path / "x.tsv").values, values)


def test_a_value_that_only_looks_like_a_code_stays(tmp_path):
    np.save(tmp_path / "x.npy", values := np.vstack([(800 * X).round(), [-999, 5, 0, 1]]))
    np.testing.assert_array_equal(read_series(tmp_path / "x.npy").values, values)


@pytest.mark.parametrize("mean, scale", [(0, 1e-12), (10_000, 2)])
def test_a_square_series_is_no_matrix_at_any_scale(tmp_path, mean, scale):
    np.save(tmp_path / "x.npy", values := mean + scale * series(0, 12, 12))
    np.testing.assert_array_equal(read_series(tmp_path / "x.npy").values, values)


def test_regions_that_drift_or_are_slow_stay(tmp_path):
    time = np.arange(200)[:, None]
    slow = 1000 + np.sin(time / [3, 9, 20, 40])
    for values in (slow, slow + time * [0.05, 0, 0, 0], 1000 + series(0, 200) + 5 * time):
        np.save(tmp_path / "x.npy", values)
        np.testing.assert_array_equal(read_series(tmp_path / "x.npy").values, values)


@pytest.mark.parametrize(
    "write, names",
    [
        (lambda path: np.savetxt(path, X.T, delimiter=","), None),
        (lambda path: pd.DataFrame(X.T).to_csv(path), None),
        (lambda path: pd.DataFrame(X.T, NAMES).to_csv(path), NAMES),
        (lambda path: pd.DataFrame(X.T, NAMES).to_csv(path, header=False, sep=";", decimal=","), NAMES),
        (lambda path: pd.DataFrame(X.T, NAMES, np.arange(12) * 0.72).to_csv(path), NAMES),
        (lambda path: pd.DataFrame(X.T, NAMES, np.arange(12) * 0.72).to_csv(path, index_label="region"), NAMES),
        (lambda path: pd.DataFrame(X.T, LABELS, [f"V{i}" for i in range(12)]).to_csv(path), LABELS),
        (lambda path: pd.DataFrame(X.T, LABELS).to_csv(path, header=False), LABELS),
    ],
)
def test_one_row_a_region(tmp_path, write, names):
    write(tmp_path / "x.csv")
    read = read_series(tmp_path / "x.csv", "region_by_time")
    np.testing.assert_array_equal(read.values, X)
    assert read.names == names


@pytest.mark.parametrize(
    "content", ["a\t≥3", "−1\t−2", "°±µ", "x" * 3000 + "≤ ≥ × ÷ − ·", "é", "Zürich €5", "coding: cp1252 ≥"]
)
def test_text_is_decoded_as_it_was_saved(tmp_path, content):
    for encoding in ["utf-8", "utf-8-sig", "utf-16", *["cp1252"] * (content[0] in "éZ°")]:
        (tmp_path / "x.txt").write_bytes(content.encode(encoding))
        assert read_text(tmp_path / "x.txt") == content


def test_voxels_given_as_regions_are_refused_before_they_are_loaded(tmp_path):
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.int8, (1200, 91_282))
    savemat(tmp_path / "x.mat", {"ts": np.zeros((300, 91_282), np.int8)}, do_compression=True)
    for name in ("x.npy", "x.mat"):
        with pytest.raises(InputError, match="x 91,282 values. The limits"):
            read_series(tmp_path / name)


def test_text_past_the_limit_is_not_unpacked(tmp_path):
    (tmp_path / "x.tsv.gz").write_bytes(gzip.compress(b"1" * 2**20) * 20_000)
    with pytest.raises(InputError, match="over 256 MB"):
        read_series(tmp_path / "x.tsv.gz")
