import numpy as np
import pytest
from scipy import signal

from fmridx.biomarkers.group_test import GroupTests
from fmridx.biomarkers.maps import clusters
from fmridx.cohort.flaws import is_low_passed
from fmridx.features.local import falff, falff_map, reho
from fmridx.sources.simulating import brain
from fmridx.study.facts import read_facts
from fmridx.study.obstacles import obstacle
from tests.biomarkers import literal_maps
from tests.cohorts import analysis_of, subject_table
from tests.inputs import synthetic
from tests.inputs.studies import bold_rows, build, write_sheet
from tests.two_step.networks import band_pass


@pytest.mark.parametrize(("length", "step", "offset"), [(40, 1e-3, 0), (41, 1, 0), (30, 0.5, 1000)])
def test_maps_match_literal_ones_with_ties_holes_and_constant_voxels(length, step, offset):
    rng = np.random.default_rng(length)
    scan = rng.normal(size=(5, 4, 6, length)) + rng.normal(size=length) + np.linspace(0, 1, length)
    scan = (np.round(scan / step) * step + offset).astype(np.float32)
    mask = rng.random(scan.shape[:3]) < 0.7
    mask[:2, :2, :2], mask[0, 0, 0], mask[2, 2, 2], scan[2, 2, 2] = False, True, True, 7
    waveforms = scan[mask].T
    assert np.allclose(reho(waveforms, mask), literal_maps.reho(scan, mask), atol=1e-5, equal_nan=True)
    ours = falff(waveforms, np.arange(length), 2.1)
    assert np.allclose(ours, literal_maps.falff(scan, mask, 2.1), atol=1e-5, equal_nan=True)


def test_falff_keeps_the_frequencies_of_a_scrubbed_run():
    times = np.flatnonzero(np.random.default_rng(0).random(400) < 0.8)
    waves = np.sin(2 * np.pi * np.outer(2.0 * times, [0.07, 0.09]))
    slow, fast = falff(waves, times, 2.0)
    joined_slow, _ = falff(waves, np.arange(len(times)), 2.0)  # both then seem faster than the band
    assert slow > fast + 0.1 and slow > joined_slow


@pytest.mark.parametrize("tr", [0.8, 2.0, 3.0])
def test_filtered_scans_are_told_from_smooth_ones(tr):
    rng = np.random.default_rng(0)
    raw = signal.lfilter([1], [1, -(0.9**tr)], rng.normal(size=(150, 60)), axis=0) + 0.2 * rng.normal(size=(150, 60))
    butterworth = signal.sosfiltfilt(signal.butter(5, 0.1, fs=1 / tr, output="sos"), raw, axis=0)
    assert not is_low_passed(raw + np.linspace(100, 120, 150)[:, None], tr)
    assert is_low_passed(band_pass(raw, tr), tr) and is_low_passed(butterworth, tr)


def test_the_corrected_reho_map_finds_the_planted_place_alone():
    rng, y, labels = np.random.default_rng(0), np.arange(24) % 2, brain.atlas(4)
    scans = [brain.draw_scan(rng.normal(size=(60, 4)), labels, 2.0 * ill, rng) for ill in y]
    maps = np.array([reho(scan[labels > 0].T, labels > 0) for scan in scans])
    found = clusters(GroupTests(subject_table(y), [], 199, 0).adjusted(maps).table, labels > 0, brain.AFFINE)
    assert found["change"].tolist() == ["reduced"] and found["voxels"].iloc[0] > 10
    assert np.linalg.norm(found[list("xyz")].iloc[0] - brain.PLANTED_PLACE) < brain.PLANTED_RADIUS


def test_falff_reads_past_our_own_filter_and_is_refused_where_the_scans_came_filtered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort, analysis = write_sheet(tmp_path, bold_rows(tmp_path), atlas="none"), analysis_of("falff", "logistic")
    built = build(tmp_path, cohort | {"denoise": True}, need_regions=False, denoise={"strategy": "none"})
    ours = falff_map(f"results/steps/scans/{built.subjects['scan'][0]}.json", built.mask_path())
    assert np.allclose(ours, literal_maps.falff(synthetic.bold(0), synthetic.BRAIN, 2.0), atol=1e-3)
    assert not obstacle(analysis, "mine", {"mine": read_facts("mine")})

    scan = synthetic.bold(0)
    scan[synthetic.BRAIN] = 100 + band_pass(scan[synthetic.BRAIN].T).T
    synthetic.image(scan).to_filename(tmp_path / "s0.nii.gz")
    build(tmp_path, cohort, need_regions=False)
    assert "needs the unfiltered signal" in obstacle(analysis, "mine", {"mine": read_facts("mine")})
