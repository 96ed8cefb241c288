"""Region series as people save them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmridx.errors import InputError
from fmridx.sources.reading.matrices import read_series
from tests.inputs.synthetic import series, table

X = series(0, 12, 4)
NAMES = ["Left A", "b_2", "Région", "D"]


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
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    (tmp_path / "x.tsv").write_text(text)
    with pytest.raises(InputError, match=f"x.tsv.*{cause}"):
        read_series(tmp_path / "x.tsv")
