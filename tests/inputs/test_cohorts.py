"""Checks across subjects, splits, stable names and pooling, on region series."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.signal import lfilter

from fmridx.errors import InputError
from tests.inputs.studies import bold_rows, build, build_all, problems, series_rows, standardised, write_sheet
from tests.inputs.synthetic import series, table


def test_all_problems_come_at_once_and_nothing_is_written(tmp_path):
    rows = series_rows(tmp_path, 10)
    (tmp_path / "s1.tsv").unlink()
    (tmp_path / "s2.tsv").write_text(table("ABCD", series(2))[:-12])
    (tmp_path / "s3.tsv").write_text(table("ABCE", series(3)))
    (tmp_path / "s4.tsv").write_text(table(None, series(4).T))
    (tmp_path / "s5.tsv").write_text(table("DCBA", series(0)[:, ::-1], ";"))
    cohort = write_sheet(tmp_path, [*rows, rows[6]])
    found = problems(tmp_path, cohort, checks=lambda subjects: [f"only {len(subjects)} subjects"])
    expected = [
        ("sheet.tsv", "s6", "repeated"),
        ("s1.tsv", "Subject s1", "does not exist"),
        ("s2.tsv", "Subject s2", "cut short"),
        ("s3.tsv", "Subject s3", "without D"),
        ("s4.tsv", "Subject s4", "transpose"),
        ("s5.tsv", "Subject s5", "of subject s0"),
        ("only 10 subjects",),
    ]
    assert len(found) == len(expected)
    assert all(word in problem for problem, words in zip(found, expected, strict=True) for word in words)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("transposed", [[1], range(6)])
def test_transposed_series_are_refused_and_wide_ones_are_not(tmp_path, transposed):
    rows = [row | {"timeseries": f"{i}.npy"} for i, row in enumerate(series_rows(tmp_path))]
    for regions, length, refused in ((20, 60, transposed), (60, 20, [])):
        for i in range(6):
            x = lfilter([1], [1, -0.7], series(i, length, regions), axis=0)
            np.save(tmp_path / f"{i}.npy", x.T if i in refused else x)
        if refused:
            found = problems(tmp_path, write_sheet(tmp_path, rows))
            assert len(found) == 1 and "looks transposed" in found[0] and "layout: region_by_time" in found[0]
    assert build(tmp_path, write_sheet(tmp_path, rows)).summary["n_regions"] == 60


@pytest.mark.parametrize(
    "regions, order",
    [
        (None, [0, 1, 2, 3]),
        ("name,x,y,z\nd,1,2,3\nc,,,\nb,0,0,0\na,-1,0,0", [3, 2, 1, 0]),
        ("region\nfirst\nsecond\nthird\nfourth", [0, 1, 2, 3]),
    ],
)
def test_regions_are_matched_by_name(tmp_path, regions, order):
    cohort = write_sheet(tmp_path, series_rows(tmp_path))
    (tmp_path / "s0.tsv").write_text(table("bCAD", series(0)[:, [1, 2, 0, 3]]))
    emptied = series(1).astype(object)
    emptied[:, 2] = "n/a"
    (tmp_path / "s1.tsv").write_text(table("ABCD", emptied))
    if regions:
        (tmp_path / "regions.csv").write_text(regions)
        cohort["regions"] = str(tmp_path / "regions.csv")
    built = build(tmp_path, cohort)
    loaded = built.series()
    np.testing.assert_array_equal(loaded[0], series(0)[:, order])
    assert np.isnan(loaded[1][:, order.index(2)]).all() and list(built.subjects["empty_regions"][:3]) == [0, 1, 0]
    assert built.regions["x"].notna().sum() == (3 if order[0] else 0)


def test_runs_are_standardised_and_joined_in_order(tmp_path):
    rows = series_rows(tmp_path)
    rows[0] |= {"run": 10, "motion": 0.1}
    rows[2] |= {"subject": "S0", "run": 2, "motion": 0.3, "group": ""}
    built = build(tmp_path, write_sheet(tmp_path, rows))
    np.testing.assert_allclose(built.series()[0], np.vstack([standardised(series(2)), standardised(series(0))]))
    assert built.subjects.loc[0, ["time_points", "motion", "group"]].tolist() == [60, 0.2, "control"]
    rows[2] |= {"group": "patient", "tr": 3}
    found = "".join(problems(tmp_path, write_sheet(tmp_path, rows, tr=2)))
    assert "differ in group" in found and "differ in repetition time" in found


def test_limits_on_motion_and_minutes(tmp_path):
    rows = [
        row | {"motion": m, "tr": tr}
        for row, m, tr in zip(series_rows(tmp_path, 4), [0.1, 0.6, "", 0.5], [1, 2, 2, 2], strict=True)
    ]
    built = build(tmp_path, write_sheet(tmp_path, rows), max_motion=0.5, min_minutes=1)
    assert built.excluded == {"s1": "mean motion of 0.6 mm exceeds 0.5 mm", "s0": "0.5 minutes of data, under 1"}
    assert len(problems(tmp_path, write_sheet(tmp_path, series_rows(tmp_path)), max_motion=0.5, min_minutes=1)) == 2


def test_the_default_split_is_stratified_and_seeded(tmp_path):
    cohort = write_sheet(tmp_path, [row | {"site": i // 20} for i, row in enumerate(series_rows(tmp_path, 40))])
    splits = [build(tmp_path, cohort, seed=seed).subjects for seed in (0, 0, 1)]
    assert splits[0].equals(splits[1]) and not splits[0].equals(splits[2])
    assert list(splits[0].query("partition == 'holdout'").value_counts(["site", "label"])) == [3] * 4


def test_families_stay_together(tmp_path):
    rows = [row | {"family": f"f{i // 3}" if i < 15 else "NA"} for i, row in enumerate(series_rows(tmp_path, 30))]
    sizes = {"train": {"patients": 7, "controls": 8}, "test": {"patients": 3, "controls": 2}}
    for seed, holdout in enumerate([None, None, sizes, sizes]):
        subjects = build(tmp_path, write_sheet(tmp_path, rows, holdout=holdout), seed=seed).subjects
        assert subjects["family"].nunique() == 20 and subjects.groupby("family")["partition"].nunique().max() == 1
    assert Counter(subjects["partition"]) == {"train": 15, "holdout": 5, "unused": 10}
    sizes["train"]["patients"] = 15
    assert "too few to train on 15" in problems(tmp_path, write_sheet(tmp_path, rows, holdout=sizes))[0]
    rows[0]["partition"], rows[1]["partition"] = "Training", "TEST"
    assert "family f0" in problems(tmp_path, write_sheet(tmp_path, rows))[0]


def test_names_depend_on_scans_alone(tmp_path):
    rows = [row | {"partition": "train" if i < 4 else "test"} for i, row in enumerate(bold_rows(tmp_path, 6))]
    options = {"atlas": str(tmp_path / "atlas.nii.gz")}
    before = build(tmp_path, write_sheet(tmp_path, rows[:5], **options)).summary
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "results" / "steps").glob("[sm]*/*")}
    rows[0] |= {"group": "patient", "age": 30}
    assert build(tmp_path, write_sheet(tmp_path, rows[:5], **options)).summary == before
    grown = build(tmp_path, write_sheet(tmp_path, rows, **options)).summary
    assert grown["scans"]["all"][:5] == before["scans"]["all"] and grown["masks"] == before["masks"]
    assert grown["sets"]["train"] == before["sets"]["train"] and grown["sets"]["all"] != before["sets"]["all"]
    assert all(path.stat().st_mtime_ns == time for path, time in times.items())
    assert not any("patient" in path.read_text() for path in times if path.suffix == ".json")
    bold_rows(tmp_path, 1, length=41)
    changed = build(tmp_path, write_sheet(tmp_path, rows, **options)).summary["scans"]["all"]
    assert [a == b for a, b in zip(changed, grown["scans"]["all"], strict=True)] == [False] + [True] * 5


@pytest.mark.parametrize("scans", ["series", "bold"])
def test_a_simulated_cohort_says_so(tmp_path, scans):
    design = {"subjects": 6, "time_points": 30}
    built = build(tmp_path, {"source": "simulated", "scans": scans, "simulation": design})
    assert built.summary["kind"] == scans and built.summary["simulated"] and built.subjects["simulated"].all()
    assert built.series()[0].shape == (30, 12) and built.regions.notna().all(axis=None)


def pool(tmp_path, **members):
    return build_all(tmp_path, members | {"both": {"source": "pooled", "cohorts": list(members)}})


def test_pooling_prefixes_clashes_and_matches_regions(tmp_path):
    a = write_sheet(tmp_path / "a", series_rows(tmp_path / "a", 4))
    rows = [row | {"site": "Oslo", "iq": 100} for row in series_rows(tmp_path / "b", 4, "DCBA", first=4)]
    rows[0]["subject"], rows[1]["group"] = "s0", ""
    built = pool(tmp_path, a=a, b=write_sheet(tmp_path / "b", rows))
    assert list(built.subjects["subject"]) == ["a:s0", "s1", "s2", "s3", "b:s0", "s6", "s7"]
    assert built.subjects["family"].is_unique and list(built.subjects["site"]) == ["a"] * 4 + ["Oslo"] * 3
    assert built.subjects["iq"].isna().sum() == 4 and built.excluded == {"s5": "in b: no diagnosis"}
    np.testing.assert_array_equal(built.series()[4], series(4)[:, ::-1])
    assert built.summary["scans"]["all"][:4] == build(tmp_path, a).summary["scans"]["all"]


@pytest.mark.parametrize(
    "header, first, group, cause",
    [("ABCD", 3, "control", "same scan"), ("ABCE", 4, "control", "regions of b"), ("ABCD", 4, "", "no diagnoses")],
)
def test_pooling_refuses(tmp_path, header, first, group, cause):
    a = write_sheet(tmp_path / "a", series_rows(tmp_path / "a", 4))
    rows = [row | {"group": group} for row in series_rows(tmp_path / "b", 2, header, first)]
    with pytest.raises(InputError, match=cause):
        pool(tmp_path, a=a, b=write_sheet(tmp_path / "b", rows, control=group or None))


def test_pooling_scans_with_scans_or_with_series(tmp_path):
    a, b = (
        write_sheet(
            tmp_path / name, bold_rows(tmp_path / name, first=first), atlas=str(tmp_path / name / "atlas.nii.gz")
        )
        for name, first in (("a", 0), ("b", 4))
    )
    assert pool(tmp_path, a=a, b=b).waveforms(7).shape[0] == 40
    rows = series_rows(tmp_path / "c", 2, first=8)
    for i in (8, 9):
        (tmp_path / "c" / f"s{i}.tsv").write_text(table(list("87654321"), series(i, regions=8)))
    mixed = pool(tmp_path, c=write_sheet(tmp_path / "c", rows), a=a)
    assert mixed.summary["kind"] == "series" and [x.shape for x in mixed.series()] == [(30, 8)] * 2 + [(40, 8)] * 4
    np.testing.assert_array_equal(mixed.series()[0], series(8, regions=8)[:, ::-1])


@pytest.mark.parametrize(
    "module, heavy",
    [("cohort.scans", "{'pandas', 'nilearn', 'sklearn'}"), ("sources.catalog", "{'numpy', 'requests', 'openpyxl'}")],
)
def test_imports_stay_light(module, heavy):
    subprocess.run(
        [sys.executable, "-c", f"import sys, fmridx.{module}; assert not {heavy} & set(sys.modules)"], check=True
    )
