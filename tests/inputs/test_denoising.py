"""Denoising, against planted artefacts and plain least squares."""

import numpy as np
import pandas as pd
import pytest

from fmridx.cohort.confounds import Confounds
from fmridx.cohort.denoising import denoise
from tests.inputs import synthetic
from tests.inputs.studies import build, problems, series_rows, write_sheet
from tests.inputs.synthetic import FMRIPREP_COLUMNS, series, table

DEFAULTS = {"strategy": "simple", "global_signal": False, "high_pass": 0.01, "low_pass": 0.1, "scrub": None}
UNFILTERED = {"high_pass": 0, "low_pass": 0}


def cleaned(signals, kept, confounds=None, **settings):
    run = {"confounds": confounds and str(confounds), "tr": 2.0}
    return denoise(signals, signals.mean(axis=1), kept, run, DEFAULTS | settings)


def confounds_frame(tmp_path, length, columns=FMRIPREP_COLUMNS):
    (tmp_path / "c.tsv").write_text(synthetic.confounds(0, length, columns))
    return pd.read_csv(tmp_path / "c.tsv", sep="\t")


def save(frame, tmp_path):
    frame.to_csv(tmp_path / "c.tsv", sep="\t", index=False, na_rep="n/a")
    return tmp_path / "c.tsv"


def one_subject(tmp_path, values, confounds="c.tsv"):
    (tmp_path / "s.tsv").write_text(table("ABCD", values))
    return write_sheet(tmp_path, [{"subject": "s", "timeseries": "s.tsv", "confounds": confounds}], control=None, tr=2)


@pytest.mark.parametrize("columns", [4, 200])
@pytest.mark.parametrize("dropped", [[40, 109], [0, 1, 74, 75, 149], list(range(5, 150, 10))])
def test_what_a_scrubbed_volume_holds_makes_no_difference(tmp_path, dropped, columns):
    """Each set pairs volume t with volume N - 1 - t, where nilearn's own scrubbing lets a spike through."""
    frame, signals, kept = confounds_frame(tmp_path, 150), series(0, 150, columns), np.delete(range(150), dropped)
    before = cleaned(signals, kept, tmp_path / "c.tsv", global_signal=True)
    signals[dropped] += 1e4
    frame.loc[dropped, ["csf", "global_signal"]] += 1e4
    np.testing.assert_allclose(cleaned(signals, kept, save(frame, tmp_path), global_signal=True), before, atol=1e-9)


def test_the_filter_keeps_its_band_in_true_time_across_gaps():
    kept, seconds = np.delete(range(400), range(7, 400, 9)), 2.0 * np.arange(400)[:, None]
    waves = np.sin(2 * np.pi * seconds * [0.002, 0.025, 0.04])
    middle = slice(80, -80)
    expected = waves[kept] * [0, 1, 1]
    np.testing.assert_allclose(cleaned(waves, kept, strategy="none")[middle], expected[middle], atol=0.05)


def test_without_a_filter_it_is_least_squares_on_the_kept_volumes(tmp_path):
    frame, kept = confounds_frame(tmp_path, 90, [*FMRIPREP_COLUMNS, "cosine00", "cosine01"]), np.r_[3:30, 50:90]
    motion = frame[FMRIPREP_COLUMNS[:6]]
    change = motion.diff().fillna(0)
    others = frame.filter(regex="a_comp_cor_0[0-4]|cosine")
    design = np.column_stack([np.ones(90), range(90), motion, change, motion**2, change**2, others])[kept]
    signals = series(0, 90)
    expected = signals[kept] - design @ np.linalg.lstsq(design, signals[kept])[0]
    ours = cleaned(signals, kept, tmp_path / "c.tsv", strategy="compcor", **UNFILTERED)
    np.testing.assert_allclose(ours, expected, atol=1e-8)
    assert Confounds(str(tmp_path / "c.tsv"), 90).regressors(DEFAULTS | {"strategy": "compcor"}, kept).shape[1] == 29


def test_a_run_with_no_degrees_of_freedom_left_is_dropped(tmp_path):
    """The band keeps 36% of the volumes' degrees of freedom, and the regressors take 26."""
    for length in (70, 90):
        (tmp_path / f"c{length}.tsv").write_text(synthetic.confounds(0, length))
        (tmp_path / f"s{length}.tsv").write_text(table("ABCD", series(length, length)))
    rows = [{"subject": "s", "run": n, "timeseries": f"s{n}.tsv", "confounds": f"c{n}.tsv"} for n in (70, 90)]
    built = build(tmp_path, write_sheet(tmp_path, rows, control=None, tr=2))
    assert built.subjects.loc[0, ["runs", "time_points"]].tolist() == [1, 90]
    assert "were dropped from 1 subject (s)" in built.notes and "fewer than 10 degrees" in built.notes
    cohort = write_sheet(tmp_path, rows[:1], control=None, tr=2)
    assert "degrees of freedom" in problems(tmp_path, cohort)[0]
    assert not build(tmp_path, cohort, denoise={"low_pass": 0}).notes


@pytest.mark.parametrize(
    "spoil, cause, remedy",
    [
        (lambda frame: frame.assign(csf=np.nan), "column csf is empty", "motion"),
        (lambda frame: frame.drop(columns="white_matter"), "no column white_matter", "motion"),
        (lambda frame: frame.assign(rot_x=frame["rot_x"].drop(7)), "rot_x is missing at volume 8", "none"),
        (lambda frame: frame[["csf"]], "no column trans_x", "all"),
    ],
)
def test_a_fault_in_the_confounds_is_named_with_a_remedy_that_works(tmp_path, spoil, cause, remedy):
    save(spoil(confounds_frame(tmp_path, 120)), tmp_path)
    cohort = one_subject(tmp_path, series(0, 120))
    (problem,) = problems(tmp_path, cohort)
    assert cause in problem and f"strategy: {remedy}" in problem
    assert np.isfinite(build(tmp_path, cohort, denoise={"strategy": remedy}).series()[0]).all()


def test_strong_drift_is_mentioned_until_it_is_removed(tmp_path):
    cohort = write_sheet(tmp_path, series_rows(tmp_path), tr=2)
    assert not build(tmp_path, cohort).notes
    (tmp_path / "s1.tsv").write_text(table("ABCD", series(1, 100) + np.linspace(0, 6, 100)[:, None]))
    assert "drift dominates the signals of 1 subject (s1)" in build(tmp_path, cohort).notes
    built = build(tmp_path, cohort | {"denoise": True}, denoise={"strategy": "none", "low_pass": 0.3})
    assert not built.notes
    assert built.acquisition["denoising"] == [{"text": "Detrended; high-pass filtered at 0.01 Hz.", "subjects": 6}]


def test_scrubbing_and_joins_leave_gaps_in_time(tmp_path):
    frame = confounds_frame(tmp_path, 30)
    frame.loc[[4, 5], "framewise_displacement"] = 2
    save(frame, tmp_path)
    rows = [row | {"subject": "s", "run": i, "confounds": "c.tsv"} for i, row in enumerate(series_rows(tmp_path, 2))]
    cohort = write_sheet(tmp_path, [row | {"group": ""} for row in rows], control=None)
    built = build(tmp_path, cohort, denoise={"strategy": "none", "scrub": 1, **UNFILTERED})
    steps = np.diff(built.series_set().times[0])
    assert np.flatnonzero(steps > 1).tolist() == [3, 27, 31] and steps[3] == 3 and steps[27] > 100
    assert built.subjects.loc[0, ["time_points", "runs", "scrubbed"]].tolist() == [56, 2, 4]


def test_cobres_real_confounds(real_data):
    path = real_data / "cobre" / "fmri_0040002.tsv"
    frame, confounds, everything = pd.read_csv(path, sep="\t"), Confounds(str(path), 150), np.arange(150)
    moves = frame[["motion_tx", "motion_ty", "motion_tz"]].diff().abs().sum(axis=1)
    moves += 50 * np.radians(frame[["motion_rx", "motion_ry", "motion_rz"]].diff().abs().sum(axis=1))
    np.testing.assert_array_equal(confounds.dropped(0.4), moves > 0.4)
    for settings, count in (({}, 26), ({"strategy": "all"}, 20), ({"strategy": "compcor", "high_pass": 0}, 35)):
        assert confounds.regressors(DEFAULTS | settings, everything).shape[1] == count
    np.testing.assert_allclose(confounds.global_signal(everything, everything), frame["global_signal_pca"])
