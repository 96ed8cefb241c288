"""fMRIPrep and XCP-D folders, and their denoising."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from nilearn.interfaces.fmriprep import load_confounds
from nilearn.signal import clean

from fmridx.errors import InputError
from fmridx.sources.watching import watched
from tests.inputs import synthetic
from tests.inputs.studies import bold_rows, build, listed, problems, series_rows, settings, standardised, write_sheet
from tests.inputs.synthetic import BRAIN, OCTANTS, bold, image, series, table

pytestmark = pytest.mark.filterwarnings("ignore:From release 0.14.0")
MNI = "space-MNI152NLin2009cAsym"
LENGTH = 120


def stem(folder, subject, rest):
    func = folder / f"sub-{subject}" / "ses-1" / "func"
    func.mkdir(parents=True, exist_ok=True)
    return func / f"sub-{subject}_ses-1_{rest}"


def write_fmriprep_run(folder, subject, seed, rest="task-rest", ending="timeseries"):
    """The confounds have the expansions and the sidecar that nilearn reads."""
    run = stem(folder, subject, rest)
    image(bold(seed, LENGTH), tr=1).to_filename(f"{run}_{MNI}_desc-preproc_bold.nii.gz")
    image(BRAIN).to_filename(f"{run}_{MNI}_desc-brain_mask.nii.gz")
    for name in ("space-T1w_desc-preproc_bold", "desc-brain_mask"):
        run.with_name(f"{run.name}_{name}.nii.gz").touch()
    run.with_name(f"{run.name}_{MNI}_desc-preproc_bold.json").write_text('{"RepetitionTime": 2.0}')
    path = run.with_name(f"{run.name}_desc-confounds_{ending}.tsv")
    path.write_text(synthetic.confounds(seed, LENGTH))
    frame = pd.read_csv(path, sep="\t")
    for name in synthetic.FMRIPREP_COLUMNS[:6]:
        frame[f"{name}_derivative1"] = frame[name].diff()
        frame[f"{name}_power2"], frame[f"{name}_derivative1_power2"] = (frame[name] ** 2, frame[name].diff() ** 2)
    frame.assign(non_steady_state_outlier00=frame.index == 0).astype(float).to_csv(
        path, sep="\t", index=False, na_rep="n/a"
    )
    masks = {
        f"a_comp_cor_0{i}": {"Mask": "combined" if i else "CSF", "Method": "aCompCor", "Retained": True}
        for i in range(6)
    }
    path.with_suffix(".json").write_text(json.dumps(masks))
    return f"{run}_{MNI}_desc-preproc_bold.nii.gz", frame


def participants(folder, source, **cohort):
    rows = [["sub-01", "HC"], ["2", "SZ"], ["sub-03", "SZ"]]
    (folder / "participants.tsv").write_text(table(["participant_id", "diagnosis"], rows))
    return {"source": source, "folder": str(folder), "control": "HC", **cohort}


@pytest.mark.parametrize(
    "denoise, strategy",
    [
        ({}, {"strategy": ["motion", "wm_csf"]}),
        ({"global_signal": True}, {"strategy": ["motion", "wm_csf", "global_signal"]}),
        ({"strategy": "motion", "low_pass": 0}, {"strategy": ["motion"]}),
        ({"strategy": "compcor"}, {"strategy": ["motion", "high_pass", "compcor"], "n_compcor": 5}),
    ],
)
def test_denoising_matches_nilearn(tmp_path, denoise, strategy):
    path, frame = write_fmriprep_run(tmp_path, "01", 1)
    image(OCTANTS).to_filename(tmp_path / "atlas.nii.gz")
    built = build(tmp_path, participants(tmp_path, "fmriprep", atlas=str(tmp_path / "atlas.nii.gz")), denoise=denoise)
    confounds, kept = load_confounds(path, motion="full", demean=False, **strategy)
    options = {"high_pass": 0.01, "low_pass": denoise.get("low_pass", 0.1) or None, "t_r": 2.0, "extrapolate": False}
    data = bold(1, LENGTH)
    means = np.array([data[label == OCTANTS].mean(axis=0) for label in range(1, 9)])
    for ours, raw in ((built.waveforms(0), data[BRAIN].T), (built.series()[0], means.T)):
        expected = clean(raw, confounds=confounds, sample_mask=kept.copy(), standardize=None, **options)
        np.testing.assert_allclose(ours, expected, atol=1e-3 * expected.std())
    assert built.subjects["time_points"][0] == len(kept) < LENGTH
    assert built.subjects["motion"][0] == pytest.approx(frame["framewise_displacement"].mean(), rel=1e-5)


def test_an_fmriprep_folder(tmp_path):
    write_fmriprep_run(tmp_path, "01", 1, "task-rest_run-1")
    write_fmriprep_run(tmp_path, "01", 2, "task-rest_run-2")
    write_fmriprep_run(tmp_path, "02", 3, ending="regressors")
    write_fmriprep_run(tmp_path, "09", 4)
    cohort = participants(tmp_path, "fmriprep", atlas="none")
    before = watched(settings(tmp_path, {"mine": cohort})[0]["mine"])
    write_fmriprep_run(tmp_path, "02", 5, "task-nback")
    assert watched(settings(tmp_path, {"mine": cohort})[0]["mine"]) != before
    assert "set `task` to one of: nback, rest" in problems(tmp_path, cohort)[0]
    built = build(tmp_path, cohort | {"task": "rest"})
    assert built.subjects[["subject", "time_points", "tr"]].to_numpy().tolist() == [["sub-01", 238, 2], ["2", 119, 2]]
    assert set(built.excluded) == {"sub-03", "sub-09"} and built.waveforms(0).shape == (238, BRAIN.sum())
    assert build(tmp_path, cohort | {"task": "rest", "denoise": False}).waveforms(1).mean() > 900
    assert "too few volumes" in problems(tmp_path, cohort | {"task": "rest"}, denoise={"scrub": 0.01})[0]


@pytest.mark.parametrize("form", ["atlas-{}", "seg-{}_stat-mean", "atlas-{}_stat-mean"])
def test_an_xcpd_folder(tmp_path, form):
    for subject, rest, seed in (("01", "_run-1", 1), ("01", "_run-2", 2), ("01", "", 3), ("02", "", 4)):
        values = series(seed).astype(object)
        values[:, 3] = "n/a" if subject == "02" else values[:, 3]
        run = stem(tmp_path, subject, f"task-rest{rest}")
        for atlas in ("Gordon", "Tian"):
            run.with_name(f"{run.name}_{MNI}_{form.format(atlas)}_timeseries.tsv").write_text(table("ABCD", values))
        run.with_name(f"{run.name}_motion.tsv").write_text(synthetic.confounds(seed, 35))
        run.with_name(f"{run.name}_{MNI}_desc-denoised_bold.json").write_text('{"RepetitionTime": 0.8}')
    cohort = participants(tmp_path, "xcpd")
    assert "set `parcellation` to one of: Gordon, Tian" in problems(tmp_path, cohort)[0]
    built = build(tmp_path, cohort | {"parcellation": "gordon"})
    np.testing.assert_allclose(built.series()[0], np.vstack([standardised(series(i)) for i in (1, 2)]))
    np.testing.assert_array_equal(built.series()[1][:, :3], series(4)[:, :3])
    assert list(built.subjects["empty_regions"]) == [0, 1] and set(built.subjects["tr"]) == {0.8}
    assert built.subjects["motion"].between(0.1, 0.2).all()


def test_a_sheets_own_confounds_remove_a_planted_artefact(tmp_path):
    artefact = series(9, 30, 1)
    rows = [row | {"confounds": "rp.txt"} for row in series_rows(tmp_path, 2)]
    np.savetxt(tmp_path / "rp.txt", artefact)
    (tmp_path / "s0.tsv").write_text(table("ABCD", (series(0) + 50 * artefact) * [1, 1, 1, 0]))
    cohort = write_sheet(tmp_path, rows)
    assert "no column trans_x" in problems(tmp_path, cohort)[0]
    assert "no known repetition time" in problems(tmp_path, cohort, denoise={"strategy": "all"})[0]
    cleaned = build(tmp_path, cohort | {"tr": 2}, denoise={"strategy": "all"}).series()[0]
    assert cleaned[:, :3].std() < 1 and np.isnan(cleaned[:, 3]).all()
    unfiltered = {"strategy": "all", "high_pass": 0, "low_pass": 0}
    cleaned = build(tmp_path, cohort, denoise=unfiltered).series()[0]
    np.testing.assert_allclose(cleaned[:, :3].T @ artefact, 0, atol=1e-9)
    np.savetxt(tmp_path / "rp.txt", np.where(artefact == artefact[4], np.nan, artefact))
    assert "missing at volume 5" in problems(tmp_path, cohort, denoise=unfiltered)[0]
    np.savetxt(tmp_path / "rp.txt", artefact[1:])
    assert "29 rows for 30 volumes" in problems(tmp_path, cohort)[0]


def test_a_global_signal_comes_from_the_scan_if_the_confounds_lack_it(tmp_path):
    rows = [row | {"confounds": "c.tsv"} for row in bold_rows(tmp_path, 1, length=LENGTH)]
    (tmp_path / "c.tsv").write_text(synthetic.confounds(0, LENGTH, synthetic.COBRE_COLUMNS).replace("global", "other"))
    denoise = {"strategy": "compcor", "global_signal": True, "scrub": 0.5}
    waveforms = build(tmp_path, write_sheet(tmp_path, rows, atlas="none"), denoise=denoise).waveforms(0)
    assert len(waveforms) == LENGTH - 7 and waveforms.mean(axis=1).std() < 1e-3 * waveforms.std()


def chosen_files(tmp_path, names, source="fmriprep", **cohort):
    """The runs that are listed for subject 01 from empty files with these names."""
    for name in names:
        stem(tmp_path, "01", name).touch()
    return listed(tmp_path, participants(tmp_path, source, **cohort)).subjects[0].runs


def scans(*middles):
    return [f"task-rest_{middle}_desc-preproc_bold.nii.gz" for middle in middles]


@pytest.mark.parametrize("entity", ["rec", "acq", "ce", "echo", "part", "cohort"])
def test_versions_of_a_scan_are_not_joined(tmp_path, entity):
    names = scans(*(f"{entity}-{label}_run-{run}_{MNI}" for label in (1, 2) for run in (1, 2)))
    with pytest.raises(InputError, match=f"entities: {{{entity}: ...}}` to one of: 1, 2"):
        chosen_files(tmp_path, names)
    runs = chosen_files(tmp_path, names, entities={entity: 2})
    assert len(runs) == 2 and all(f"{entity}-2" in run.path for run in runs)
    assert len(chosen_files(tmp_path, names, entities={entity: [1, 2]})) == 4


def test_an_xcpd_version_is_not_taken_for_a_concatenation(tmp_path):
    names = [f"task-rest{version}_atlas-A_timeseries.tsv" for version in ("", "_rec-norm")]
    with pytest.raises(InputError, match="to one of: none, norm"):
        chosen_files(tmp_path, names, "xcpd")
    assert "rec" not in Path(chosen_files(tmp_path, names, "xcpd", entities={"rec": "none"})[0].path).name


@pytest.mark.parametrize(
    "middles, wanted",
    [
        ([f"echo-2_{MNI}"], 0),
        (["echo-1", "echo-2", MNI], 2),
        ([f"echo-1_{MNI}", f"echo-2_{MNI}", MNI], 2),
        (["space-MNIPediatricAsym_cohort-1", "space-T1w", MNI], 2),
    ],
)
def test_the_combined_scan_in_mni152_is_chosen(tmp_path, middles, wanted):
    (run,) = chosen_files(tmp_path, scans(*middles))
    assert run.path.endswith(scans(middles[wanted])[0]) and run.space == "MNI152NLin2009cAsym"


@pytest.mark.parametrize("space", ["MNIInfant", "MNIPediatricAsym", "T1w"])
def test_another_space_must_be_asked_for(tmp_path, space):
    with pytest.raises(InputError, match=f"set `space` to one of: {space}. None is an MNI152"):
        chosen_files(tmp_path, scans(f"space-{space}"))
    assert chosen_files(tmp_path, [], space=space)[0].space == space


def test_the_names_of_early_fmriprep(tmp_path):
    start = f"task-rest_bold_{MNI}"
    names = [f"{start}_preproc.nii.gz", f"{start}_brainmask.nii.gz", "task-rest_bold_confounds.tsv"]
    (run,) = chosen_files(tmp_path, [*names, f"{start}_variant-smoothAROMAnonaggr_preproc.nii.gz"])
    assert [run.path, run.mask, run.confounds] == [str(stem(tmp_path, "01", name)) for name in names]


@pytest.mark.parametrize("as_sheet", [False, True])
def test_xcpds_outliers_are_no_data_whether_deleted_or_filled_in(tmp_path, as_sheet):
    outliers, rows = np.arange(40) % 4 == 1, []
    for subject, values in (("01", series(1, 40)), ("02", series(2, 40)[~outliers])):
        path = stem(tmp_path, subject, "task-rest_space-fsLR_atlas-A_stat-mean_timeseries.tsv")
        path.write_text(table("ABCD", values))
        marks = stem(tmp_path, subject, "task-rest_outliers.tsv")
        left_out = outliers | (np.arange(40) % 3 == 0)  # of a matrix from exactly 20 volumes
        marks.write_text(table(["framewise_displacement", "exact_20"], 1 * np.column_stack([outliers, left_out])))
        rows.append({"subject": subject, "timeseries": path})
    cohort = write_sheet(tmp_path, rows, control=None) if as_sheet else participants(tmp_path, "xcpd")
    built = build(tmp_path, cohort)
    for seed, values, times in zip((1, 2), built.series(), built.series_set().times, strict=True):
        np.testing.assert_array_equal(values, series(seed, 40)[~outliers])
        np.testing.assert_array_equal(times, np.flatnonzero(~outliers))
    assert built.subjects[["time_points", "scrubbed"]].to_numpy().tolist() == [[30, 10]] * 2
    marks.write_text("framewise_displacement\n" + "0\n" * 35)
    assert "marks 0 of 35 volumes" in problems(tmp_path, cohort)[0]


def test_a_sheet_takes_the_nearest_sidecars_tr(tmp_path):
    paths = [stem(tmp_path, f"0{i}", "task-rest_bold.nii.gz") for i in range(3)]
    for i, path in enumerate(paths):
        image(bold(i, 12), tr=1).to_filename(path)
    for name, tr in (("task-rest_bold.json", 2), ("task-nback_bold.json", 9), ("sub-01/sub-01_bold.json", 3)):
        (tmp_path / name).write_text(json.dumps({"RepetitionTime": tr}))
    own = stem(tmp_path, "02", "task-rest_bold.json")
    own.write_text('{"RepetitionTime": 0.8}')
    cohort = write_sheet(tmp_path, [{"subject": i, "bold": p} for i, p in enumerate(paths)], control=None, atlas="none")
    assert list(build(tmp_path, cohort).subjects["tr"]) == [2, 3, 0.8]
    assert "overrules another in the sidecars of 2 runs" in build(tmp_path, cohort | {"tr": 2}).notes
    own.write_text('["a list", "of names"]')
    assert build(tmp_path, cohort).subjects["tr"][2] == 2
    for text, cause in (('{"RepetitionTime": 2000}', "not a number of seconds"), ("[", "JSON")):
        own.write_text(text)
        assert cause in problems(tmp_path, cohort)[0]
