"""Subject sheets as people save them, and the choice of subjects."""

import os

import numpy as np
import pandas as pd
import pytest

from fmridx.sources.watching import watched
from tests.inputs.studies import build, problems, series_rows, settings, write_sheet


@pytest.fixture
def rows(tmp_path):
    extras = [
        {"age": 20.5 + i, "sex": "MF"[i % 2], "site": ["Zürich", "Bern"][i // 3], "iq": 99.5 + i} for i in range(6)
    ]
    return [
        row | extra | {"subject": f"{i + 8:03}"}
        for i, (row, extra) in enumerate(zip(series_rows(tmp_path), extras, strict=True))
    ]


def workbook(frame, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["see the next tab"]}).to_excel(book, sheet_name="about")
        frame.astype({"subject": int}).to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)


def messy(frame, path):
    lines = frame.rename(columns=str.upper).map(lambda cell: f" {cell}\xa0").to_csv(index=False).splitlines()
    path.write_text("\n".join(["Subject,list", ",,,", *lines[:3], "", ",,,,", *lines[3:], "# the end"]), "utf-8")


SAVED = {
    "comma.csv": lambda frame, path: frame.to_csv(path, encoding="utf-8-sig", lineterminator="\r\n"),
    "german.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="cp1252", index=False),
    "unicode.txt": lambda frame, path: frame.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "quoted.csv": lambda frame, path: frame.to_csv(path, decimal=",", index=False),
    "sorted.csv": lambda frame, path: frame.iloc[::-1, ::-1].to_csv(path, index=False),
    "bids.csv": lambda frame, path: (
        frame.assign(subject="sub-" + frame["subject"])
        .rename(columns={"subject": "participant_id", "sex": "Gender"})
        .to_csv(path, index=False)
    ),
    "book.xlsx": workbook,
    "messy.csv": messy,
}


@pytest.mark.parametrize("name", SAVED)
def test_a_resaved_sheet_gives_the_same_cohort(tmp_path, rows, name):
    cohort = write_sheet(tmp_path, rows)
    clean = build(tmp_path, cohort, covariates=["iq"]).subjects
    SAVED[name](pd.DataFrame(rows), tmp_path / name)
    again = build(tmp_path, cohort | {"sheet": str(tmp_path / name)}, covariates=["iq"]).subjects
    pd.testing.assert_frame_equal(
        *(frame[clean.columns].drop(columns=["subject", "family"]) for frame in (clean, again))
    )
    assert list(clean["subject"]) == [row["subject"] for row in rows] and clean["iq"][0] == 99.5
    assert list(clean["sex"][:2]) == ["male", "female"] and clean["site"][0] == "Zürich"


def test_text_survives_exactly(tmp_path, rows):
    names = ["<b>x</b>", "a_b & $c$", "NA", "007", 'say "hi"', "../up"]
    for row, name in zip(rows, names, strict=True):
        row |= {"subject": name, "code": "007", "label": "theirs", "group": row["group"].replace("patient", "NA")}
    subjects = build(tmp_path, write_sheet(tmp_path, rows)).subjects.set_index("subject")
    assert set(subjects.index) == set(names) and set(subjects["code"]) == {"007"}
    assert subjects.loc["a_b & $c$", ["group", "label", "sheet_label"]].tolist() == ["NA", 1, "theirs"]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"subject": "=1+1"}, "formula"),
        ({"note": "@home"}, "formula"),
        ({"age": "-5"}, "line 3 (subject 009), age: '-5' is not a number from 0"),
        ({"age": "12y"}, "'12y' is not a number"),
        ({"tr": 2000}, "in seconds"),
        ({"iq": "about 90"}, "iq of subject 009"),
        ({"partition": "maybe"}, "train, holdout, unused"),
        ({"subject": "sub-8"}, "lines 2, 3 (subject 008): the subject is repeated"),
        ({"subject": ""}, "no subject ID"),
        ({"site": ""}, "009 has no site"),
        ({"timeseries": ""}, "no `timeseries` file"),
        ({"group": "pateint"}, "more than two groups"),
        ({"iq": "1\t2"}, "8 cells under 7 headings"),
        ({"iq": '"high'}, "never closed"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, rows, change, cause):
    rows[1] |= change
    assert any(cause in problem for problem in problems(tmp_path, write_sheet(tmp_path, rows), covariates=["iq"]))


@pytest.mark.parametrize("big, small", [("1,200.5", "99.5"), ("1.200,5", "99,5"), ("1\xa0200,5", "99,5")])
def test_thousands_separators(tmp_path, rows, big, small):
    cohort = write_sheet(tmp_path, [row | {"iq": small if i else big} for i, row in enumerate(rows)])
    assert list(build(tmp_path, cohort, covariates=["IQ"]).subjects["IQ"][:2]) == [1200.5, 99.5]


def test_a_workbooks_uncomputed_formula_is_refused(tmp_path, rows):
    pd.DataFrame(rows).assign(note="=1+1").to_excel(tmp_path / "book.xlsx")
    assert "formula" in problems(tmp_path, write_sheet(tmp_path, rows, sheet=str(tmp_path / "book.xlsx")))[0]


def test_diagnoses_under_another_heading(tmp_path, rows):
    cohort = write_sheet(tmp_path, [{"Status": row.pop("group")} | row for row in rows])
    assert "`group_column: Status`" in problems(tmp_path, cohort)[0]
    assert build(tmp_path, cohort | {"group_column": "status"}).subjects["label"].sum() == 3


def test_a_comma_that_may_mark_thousands_is_not_guessed(tmp_path, rows):
    cohort = write_sheet(tmp_path, [row | {"volume": f"1,{400 + i}"} for i, row in enumerate(rows)])
    assert "not a plain number" in problems(tmp_path, cohort, covariates=["volume"])[0]


@pytest.mark.parametrize(
    "choice, kept",
    [
        ({"site": "bern"}, [11, 12, 13]),
        ({"subjects": ["sub-8", "0009"]}, [8, 9]),
        ({"filter": {"Sex": "f"}}, [9, 11, 13]),
        ({"filter": {"age": {"min": 21.5, "max": 24}, "IQ": [100.5, 102.5, 104.5]}}, [9, 11]),
    ],
)
def test_choosing_subjects(tmp_path, rows, choice, kept):
    built = build(tmp_path, write_sheet(tmp_path, rows, **choice))
    assert list(map(int, built.subjects["subject"])) == kept
    assert len(built.excluded) == 6 - len(kept) and built.counts["listed"] == 6


@pytest.mark.parametrize("text", ["8\n009\n", "# ours\n8, 9", "Subject\r\n8\r\n9", "site;subject\na;8\nb;9"])
def test_a_file_of_ids(tmp_path, rows, text):
    (tmp_path / "ids.txt").write_text(text)
    built = build(tmp_path, write_sheet(tmp_path, rows, subjects=str(tmp_path / "ids.txt")))
    assert list(built.subjects["subject"]) == ["008", "009"]


@pytest.mark.parametrize(
    "choice, cause",
    [
        ({"control": None}, "Set `control`"),
        ({"control": "healthy"}, "Its groups are: control, patient"),
        ({"patient": "control"}, "both name"),
        ({"subjects": ["8", "99"]}, "names 99"),
        ({"filter": {"hand": "left"}}, "no column 'hand'"),
        ({"filter": {"sex": "x"}}, "female, male"),
        ({"filter": {"age": {"under": 9}}}, "`min`, `max`"),
        ({"filter": {"age": {"max": 9}}}, "no subject left"),
        ({"sample": "named"}, "`sample` does not apply"),
        ({"mask": "mask.nii"}, "only to 4D scans"),
        ({"sheet": None}, "needs `sheet`"),
        ({"sheet": "nowhere.tsv"}, "does not exist"),
        ({"scans": "bold"}, "names no scans"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, rows, choice, cause):
    assert cause in "".join(problems(tmp_path, write_sheet(tmp_path, rows) | choice))


def test_the_config_names_the_contrast(tmp_path, rows):
    for row, group in zip(rows, ["HC", "asd", "hc", "adhd", "n/a", "ocd"], strict=True):
        row["group"] = group
    built = build(tmp_path, write_sheet(tmp_path, rows, control="Hc", patient=["asd", "ocd"]))
    assert built.subjects[["group", "label"]].to_numpy().tolist() == [["HC", 0], ["asd", 1], ["HC", 0], ["ocd", 1]]
    assert built.excluded == {"011": "group adhd is not compared", "012": "no diagnosis"}


def test_a_cohort_without_diagnoses_or_covariates(tmp_path, rows):
    built = build(tmp_path, write_sheet(tmp_path, [row | {"group": "", "age": "NA"} for row in rows], control=None))
    assert not built.summary["labelled"] and len(built.subjects) == 6 and set(built.subjects["group"]) == {""}
    assert np.isnan(built.subjects[["label", "age"]]).all(axis=None)


def test_watched_follows_the_users_files_and_never_raises(tmp_path, rows):
    cohort = settings(tmp_path, {"mine": write_sheet(tmp_path, rows)})[0]["mine"]
    changes = [
        lambda: os.utime(tmp_path / "s3.tsv", (1, 1)),
        (tmp_path / "s2.tsv").unlink,
        lambda: (tmp_path / "sheet.tsv").write_bytes(b"\x00\xff junk"),
        (tmp_path / "sheet.tsv").unlink,
    ]
    digests = {watched(cohort)}
    (tmp_path / "unrelated.txt").touch()
    assert watched(cohort) in digests
    for change in changes:
        change()
        digests.add(watched(cohort))
    assert len(digests) == 5
