"""Phenotype tables: missing codes, other headings, other groups, and tables of features."""

from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

from fmridx.errors import InputError
from fmridx.sources.arrays import subject_frame
from fmridx.sources.atlases import ABIDE
from fmridx.sources.catalog import collect
from fmridx.sources.downloading.download import Service
from fmridx.sources.reading.feature_table import read_feature_table
from fmridx.sources.reading.missing import without_codes
from tests.inputs.studies import Built, build, build_cohort, listed, problems, series_rows, settings, write_sheet
from tests.inputs.synthetic import series, table
from tests.inputs.test_series_files import roi_stats


def rows_with(folder, **columns):
    return [row | {name: values[i] for name, values in columns.items()} for i, row in enumerate(series_rows(folder, 4))]


@pytest.mark.parametrize(
    "texts, blank",
    [
        (["104", "-9999", "97.5", "-999.0", "-999,0", "-9,999", "-9.999", "N/A"], [1, 3, 4, 5, 6, 7]),
        (["104", "999", "99", "-99", "9999.0", "888"], [1, 3, 4, 5]),
        (["104", "-9998", "998", "-999.9", "999.99", "-666"], [1, 2, 3, 4, 5]),
        (["R", "-9999", "None", "nan"], [1, 3]),
        (["640", "999", "1210", "777"], []),
        (["-40", "-99", "55", "-9.999", "-9"], []),
    ],
)
def test_a_code_is_missing_and_a_measurement_is_not(texts, blank):
    assert without_codes(texts) == ["" if i in blank else text for i, text in enumerate(texts)]


def test_codes_are_missing_in_every_column(tmp_path):
    columns = {
        "age": [9, -999, 11, 12],
        "sex": [1, 2, -9999, 1],
        "family": [-999, -999, 4, 4],
        "iq": [90, -1, -999, 95],
    }
    cohort = write_sheet(tmp_path, rows_with(tmp_path, **columns), missing=[-1])
    subjects = build(tmp_path, cohort).subjects
    assert subjects["age"].mean() == 32 / 3 and subjects["iq"].mean() == 92.5
    assert list(subjects["sex"]) == ["1", "2", "", "1"] and subjects["family"].nunique() == 3
    assert list(build(tmp_path, cohort | {"filter": {"iq": {"max": 130}}}).subjects["subject"]) == ["s0", "s3"]


@pytest.mark.parametrize(
    "headings, columns",
    [
        (["AGE_AT_SCAN", "SEX", "func_mean_fd", "SITE_ID"], {}),
        (["Current Age", "Gender", "FD", "center"], {}),
        (["Age (years)", "Sex (M/F)", "meanFD", "Scan.Site"], {}),
        (["Age at scan [yr]", "Gender (1=M, 2=F)", "FD (Power)", "Scanning centre"], {}),
        (["Alter", "Geschlecht", "age", "Ort"], {"age": "alter", "sex": "Geschlecht", "motion": "age", "site": "Ort"}),
    ],
)
def test_other_headings(tmp_path, headings, columns):
    values = [[9, 10, 11, 12], "MFFM", [0.1, 0.2, 0.3, 0.4], "aabb"]
    rows = rows_with(tmp_path, age_of_onset=[1, 2, 3, 4], **dict(zip(headings, values, strict=True)))
    subjects = build(tmp_path, write_sheet(tmp_path, rows, columns=columns), covariates=headings[:1]).subjects
    assert subjects.loc[2, ["age", "sex", "motion", "site", headings[0]]].tolist() == [11, "female", 0.3, "b", 11]


def test_a_like_heading_over_something_else_is_only_carried(tmp_path):
    rows = rows_with(tmp_path, **{"head_motion": ["low", "high"] * 2, "Family (y/n)": "ynyn"})
    subjects = build(tmp_path, write_sheet(tmp_path, rows)).subjects
    assert subjects["motion"].isna().all() and subjects["head_motion"][1] == "high" and subjects["family"].is_unique


def test_a_table_in_memory_has_the_same_headings_and_codes():
    given = pd.DataFrame({"SITE_ID": list("aab"), "AGE_AT_SCAN": [9, -9999, 11], "FIQ": [-999, 90, 110]})
    subjects = subject_frame(given, 3)
    assert list(subjects["site"]) == list("aab") and subjects[["age", "FIQ"]].mean().tolist() == [10, 100]


def test_a_damaged_workbook_is_refused(tmp_path):
    pd.DataFrame({"subject": [1]}).to_excel(tmp_path / "whole.xlsx")
    with ZipFile(tmp_path / "whole.xlsx") as whole, ZipFile(tmp_path / "cut.xlsx", "w") as cut:
        for name in whole.namelist():
            cut.writestr(name, whole.read(name)[: -30 if "sheet1" in name else None])
    assert "as a workbook" in problems(tmp_path, {"source": "sheet", "sheet": str(tmp_path / "cut.xlsx")})[0]


def test_the_config_maps_any_heading(tmp_path):
    rows = rows_with(tmp_path, center=[1, 1, 2, 2])
    rows = [{"Code": row.pop("subject"), "Datei": row.pop("timeseries"), "Wer": row.pop("group")} | row for row in rows]
    columns = {"subject": "Code", "timeseries": "Datei", "group": "Wer", "site": None}
    cohort = write_sheet(tmp_path, rows, columns=columns)
    subjects = build(tmp_path, cohort).subjects
    assert subjects.loc[1, ["subject", "label", "site", "center"]].tolist() == ["s1", 1, "mine", 1]
    assert "Wer" not in subjects
    assert "Set `columns.age`" in problems(tmp_path, cohort | {"columns": columns | {"age": "Alter"}})[0]
    assert "cannot set `iq`" in problems(tmp_path, cohort | {"columns": columns | {"iq": "center"}})[0]


def test_the_group_column_is_never_blank_or_a_covariate_too(tmp_path):
    rows = rows_with(tmp_path, Gender="MFFM", status=["", "n/a", "", -999])
    for control in ("control", None):
        assert (
            "blank for every"
            in problems(tmp_path, write_sheet(tmp_path, rows, group_column="status", control=control))[0]
        )
    subjects = build(tmp_path, write_sheet(tmp_path, rows, group_column="gender", control="M")).subjects
    assert list(subjects["label"]) == [0, 1, 1, 0] and not subjects["sex"].any()


@pytest.mark.parametrize(
    "groups, choice, labels",
    [
        ("cpcp", {"control": "c", "filter": {"group": "p"}}, [1, 1]),
        ("cpcq", {"control": None, "filter": {"group": "q"}}, [np.nan]),
        ("pppp", {"control": None}, [np.nan] * 4),
        ("pppp", {"control": None, "patient": "p"}, [1] * 4),
        ("pppp", {"control": "c", "patient": "p"}, [1] * 4),
    ],
)
def test_a_cohort_of_one_group_builds(tmp_path, groups, choice, labels):
    subjects = build(tmp_path, write_sheet(tmp_path, rows_with(tmp_path, group=groups), **choice)).subjects
    np.testing.assert_array_equal(subjects["label"], labels)
    assert set(subjects["group"]) == {groups[-1]}


@pytest.mark.parametrize("choice", [{"site": []}, {"subjects": []}, {"filter": {"age": []}}, {"filter": {"age": {}}}])
def test_an_empty_choice_is_refused(tmp_path, choice):
    assert problems(tmp_path, write_sheet(tmp_path, rows_with(tmp_path, age=[9] * 4), **choice))


def test_a_sheet_needs_no_scans_if_the_analyses_do_not(tmp_path):
    sheet = write_sheet(tmp_path, rows_with(tmp_path, timeseries=[""] * 4, motion=[0.1, 0.1, 0.1, 0.9]))
    assert "names no scans" in problems(tmp_path, sheet)[0]
    cohorts, study = settings(tmp_path, {"mine": sheet}, max_motion=0.5)
    listing = collect("mine", cohorts["mine"], study, tmp_path, need_regions=False, need_scans=False)
    build_cohort("mine", listing, cohorts["mine"], study, tmp_path, lambda subjects: [])
    built = Built(tmp_path / "results", "mine")
    assert built.summary["kind"] == "none" and list(built.subjects["time_points"]) == [0, 0, 0]


@pytest.fixture
def abide_table(unpacked):
    return unpacked / "fcp-indi" / ABIDE / "Phenotypic_V1_0b_preprocessed1.csv"


def test_abides_real_table_works_as_a_sheet(tmp_path, abide_table):
    pd.read_csv(abide_table, dtype=str, keep_default_na=False).assign(timeseries="x.1D").to_csv(tmp_path / "a.csv")
    listing = listed(tmp_path, {"source": "sheet", "sheet": str(tmp_path / "a.csv"), "control": 2})
    found = pd.DataFrame([subject.columns for subject in listing.subjects], [int(s.id) for s in listing.subjects])
    truth = pd.read_csv(abide_table, na_values=["-9999"], index_col="SUB_ID").loc[found.index]
    assert not listing.problems and sum(subject.label for subject in listing.subjects) == 539 and len(found) == 1112
    for ours, theirs in {"age": "AGE_AT_SCAN", "motion": "func_mean_fd", "sex": "SEX", "FIQ": "FIQ"}.items():
        np.testing.assert_allclose(pd.to_numeric(found[ours]), truth[theirs], rtol=1e-9)
    assert found["site"].tolist() == truth["SITE_ID"].tolist() and not found.isin(["-9999"]).any(axis=None)


@pytest.mark.parametrize(
    "choice, query, patient",
    [
        ({"group_column": "SEX", "control": 1}, "SEX > 0", "SEX == 2"),
        ({"group_column": "sex", "control": "female", "filter": {"diagnosis": "control"}}, "DX_GROUP == 2", "SEX == 1"),
        ({"group_column": "DSM_IV_TR", "patient": [2, 3]}, "DSM_IV_TR in (0, 2, 3)", "DSM_IV_TR > 0"),
        ({"filter": {"group": "autism", "ADOS_TOTAL": {"min": 0}}}, "DX_GROUP == 1 and ADOS_TOTAL >= 0", "SEX > 0"),
    ],
)
def test_abide_compares_by_any_column(tmp_path, abide_table, monkeypatch, choice, query, patient):
    cut = pd.read_csv(abide_table, dtype=str, keep_default_na=False).query("SITE_ID in ('NYU', 'PITT')")
    cut.to_csv(tmp_path / "cut.csv", index=False)
    monkeypatch.setattr(
        Service, "fetch", lambda self, key, md5=None: tmp_path / "cut.csv"
    )  # as if every file were there
    listing = listed(tmp_path, {"source": "abide", "site": ["NYU", "PITT"]} | choice, abide={"atlas": "cc200"})
    truth = pd.read_csv(abide_table, index_col="SUB_ID").query(f"SITE_ID in ('NYU', 'PITT') and {query}")
    assert {int(subject.id): subject.label for subject in listing.subjects} == dict(truth.eval(patient))
    assert not any("-9999" in subject.columns.values() for subject in listing.subjects)
    assert ("sex" in listing.subjects[0].columns) != ("control" in choice)


def test_athenas_series_are_a_source(tmp_path):
    (tmp_path / "KKI_phenotypic.csv").write_text(table(["ScanDir ID", "DX"], [[10001, 0], [10002, 3], [10003, 1]], ","))
    for subject in (10001, 10002):
        (folder := tmp_path / f"00{subject}").mkdir()
        for prefix, atlas, labels in [("sf", "aal", [2001, 2002, 7101]), ("s", "aal", [1, 2]), ("sf", "cc200", [1, 2])]:
            content = roi_stats(series(subject, 30, len(labels)), labels)
            (folder / f"{prefix}nwmrda00{subject}_session_1_rest_1_{atlas}_TCs.1D").write_text(content)
    cohort = {"source": "adhd200", "site": "KKI", "folder": str(tmp_path)}
    built = build(tmp_path, cohort)
    np.testing.assert_array_equal(built.series()[1], series(10002, 30, 3))
    assert built.regions["name"][2] == "Thalamus_L" and list(built.subjects["tr"]) == [2.5, 2.5]
    assert "no sfnwmrda aal series" in built.excluded["0010003"]
    assert build(tmp_path, cohort | {"parcellation": "CC200"}).summary["n_regions"] == 2


FEATURES = pd.DataFrame({"subject": ["sub-9", "a:07", "b:7", "8", "x"], "left": [2.5, 1, 3, -999, 7], "right": 4.5})


@pytest.mark.parametrize("ids", ["subject", "lh.aparc.thickness"])
def test_features_are_joined_by_id(tmp_path, ids):
    FEATURES.rename(columns={"subject": ids}).to_csv(tmp_path / "f.csv", sep=";", decimal=",")
    found = read_feature_table(tmp_path / "f.csv", ["b:007", "a:7", "a:009", "8"])
    np.testing.assert_array_equal(found[["left", "right"]], [[3, 4.5], [1, 4.5], [2.5, 4.5], [np.nan, 4.5]])
    assert found.shape == (4, 2)


@pytest.mark.parametrize(
    "change, subjects, cause",
    [
        ({}, ["9", "10"], "no row for 10"),
        ({}, ["a:9", "b:9"], "could be a:9 or b:9"),
        ({"subject": ["9", "09", "1", "2", "3"]}, ["9"], "lines 2, 3: subject 9 is repeated"),
        ({"note": "fine"}, ["9"], "line 2, note: 'fine'"),
        ({"DX_GROUP": 1}, ["9"], "would leak"),
        ({"ADOS": 1}, ["9"], "would leak"),
        ({"row": range(1, 6)}, ["9"], "only numbers the subjects"),
    ],
)
def test_what_is_no_feature_is_refused(tmp_path, change, subjects, cause):
    FEATURES.assign(**change).to_csv(tmp_path / "f.csv", index=False)
    with pytest.raises(InputError, match=cause):
        read_feature_table(tmp_path / "f.csv", subjects, targets=["ados"])
