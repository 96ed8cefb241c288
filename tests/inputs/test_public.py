"""ABIDE, ADHD-200, COBRE and the atlases."""

import io
import json
import shutil
import tarfile
from collections import Counter

import nibabel as nib
import numpy as np
import pytest

from fmridx.sources import cobre
from fmridx.sources.atlases import ABIDE, CEREBELLUM, CEREBELLUM_MD5, HARVARD_OXFORD, atlas_regions, fetch_atlas
from fmridx.sources.downloading.download import Service
from tests.inputs import services, synthetic
from tests.inputs.services import public_services, serving
from tests.inputs.studies import build, listed, problems, settings


def sizes(train, test):
    return {part: dict(zip(["patients", "controls"], n, strict=True)) for part, n in (("train", train), ("test", test))}


@pytest.fixture(scope="module")
def mirrors():
    with public_services() as mirrors:
        yield mirrors


@pytest.mark.parametrize(
    "cohort, train, test, held",
    [
        ({"source": "adhd200", "site": "peking_3"}, (15, 15), (4, 8), (4, 8)),
        ({"source": "cobre"}, (25, 26), (10, 10), (10, 10)),
        ({"source": "abide", "site": "Stanford", "scans": "bold"}, (15, 15), (5, 5), (4, 5)),
        ({"source": "abide", "site": "UM_2", "scans": "bold"}, (7, 13), (4, 6), (4, 6)),
    ],
)
def test_the_papers_splits_fetch_only_the_scans_in_use(tmp_path, mirrors, cohort, train, test, held):
    built = build(tmp_path, cohort | {"holdout": sizes(train, test)}, mirrors=mirrors)
    counts = Counter(zip(built.subjects["partition"], built.subjects["label"], strict=True))
    assert [counts[part, label] for part in ("train", "holdout") for label in (1, 0)] == [*train, *held]
    scans = [p for p in (tmp_path / "cache").rglob("*.nii.gz") if "mask" not in p.name and "aal" not in p.name]
    assert len(scans) == len(built.subjects) == sum(train) + sum(held)
    assert ("patients held out, of 5 asked for" in built.counts) == (held != test)
    waveforms = built.waveforms(0)
    assert waveforms.shape[1] == synthetic.BRAIN.sum() and np.isfinite(waveforms).all()
    assert (abs(waveforms.mean()) < 1) == (cohort["source"] != "abide")  # only ABIDE comes denoised
    assert list(built.regions["name"]) == list(services.AAL.values())


def test_a_lacking_scan_is_replaced_in_the_draw(tmp_path):
    cohort = {"source": "abide", "site": "UM_2", "scans": "bold", "holdout": sizes((2, 2), (1, 1))}
    with serving(services.abide_files()) as mock:
        drawn = listed(tmp_path, cohort, mirrors=mock.mirrors).subjects[1].id
        shutil.rmtree(tmp_path / "cache")
        mock.faults[f"{drawn}_func_preproc"] = [404]
        again = listed(tmp_path, cohort, mirrors=mock.mirrors)
    assert len(again.subjects) == 6 and "no ccs" in dict(again.excluded)[drawn]


def test_a_version_that_the_mirror_lacks_is_named(tmp_path, mirrors):
    (problem,) = problems(tmp_path, {"source": "abide", "site": "UM_2"}, mirrors=mirrors, abide={"pipeline": "niak"})
    assert "no subject left" in problem and "35 excluded: no niak/filt_global/rois_aal" in problem


def test_an_unknown_site_lists_the_known(tmp_path, mirrors):
    assert "STANFORD, UM_2" in problems(tmp_path, {"source": "abide", "site": "UM"}, mirrors=mirrors)[0]


def test_an_athena_folder_is_read_as_it_is(tmp_path):
    rows = [[10001, 1, 12.5, 0], [10002, 0, -999, 3], [10003, 1, 9, "pending"], [10004, 1, 9, 1]]
    (tmp_path / "KKI_phenotypic.csv").write_text(synthetic.table(["ScanDir ID", "Gender", "Age", "DX"], rows, ","))
    for subject in (10001, 10002, 10003):
        (tmp_path / f"00{subject}").mkdir()
        scan = tmp_path / f"00{subject}" / f"sfnwmrda00{subject}_session_1_rest_1.nii.gz"
        synthetic.image(synthetic.bold(subject), tr=3 if subject == 10002 else 1).to_filename(scan)
    built = build(tmp_path, {"source": "adhd200", "site": "KKI", "folder": str(tmp_path), "atlas": "none"})
    assert built.subjects[["subject", "group", "sex", "tr"]].to_numpy().tolist() == [
        ["0010001", "control", "male", 2.5],
        ["0010002", "adhd", "female", 3],
    ]
    assert np.isnan(built.subjects["age"][1]) and set(built.excluded) == {"0010003", "0010004"}
    np.testing.assert_allclose(built.waveforms(0), synthetic.bold(10001)[synthetic.BRAIN].T, rtol=1e-6)


@pytest.mark.parametrize(
    "sample, count", [("all", 1112), ("named", 1035), ("quality_checked", 871), ("low_motion", 884)]
)
def test_the_real_abide_table_gives_the_usual_samples(tmp_path, unpacked, monkeypatch, sample, count):
    table = unpacked / "fcp-indi" / ABIDE / "Phenotypic_V1_0b_preprocessed1.csv"
    monkeypatch.setattr(Service, "fetch", lambda self, key, md5=None: table)  # as if every file were there
    listing = listed(tmp_path, {"source": "abide", "sample": sample}, abide={"atlas": "cc200"})
    assert len(listing.subjects) == count
    assert all(subject.runs[0].tr for subject in listing.subjects)


def test_the_two_step_papers_lists(tmp_path, unpacked):
    study = {"mirrors": {"fcp_indi": str(unpacked / "fcp-indi")}, "abide": {"pipeline": "dparsf"}}
    cohorts = {
        site: {"source": "abide", "site": site, "subjects": "two-step-subjects.tsv"} for site in ("NYU", "UM_1", "USM")
    }
    assert [len(listed(tmp_path, cohort, **study).subjects) for cohort in cohorts.values()] == [160, 78, 69]
    built = build(tmp_path, cohorts["USM"], **study)
    assert {"50432", "50456"} <= set(built.subjects["subject"]) and set(built.subjects["sex"]) == {"male"}
    assert len(built.regions) == 116 and tuple(built.regions.iloc[0][:2]) == (2001, "Precentral_L")
    assert built.regions["x"][0] < -30


def test_the_real_cobre_and_adhd200_tables(tmp_path, real_data):
    files = services.cobre_files(real_data / "phenotypes") | services.adhd200_files(real_data / "phenotypes")
    scan = synthetic.gzipped(b"not opened here")
    with serving({key: scan if key.endswith(".nii.gz") else made for key, made in files.items()}) as mock:
        whole = listed(tmp_path, {"source": "cobre"}, mirrors=mock.mirrors)
        peking = listed(tmp_path, {"source": "adhd200", "site": "Peking_3"}, mirrors=mock.mirrors)
    assert Counter(subject.label for subject in whole.subjects) == {1: 72, 0: 74}
    assert dict(whole.excluded) == {"0040070": "no diagnosis", "0040083": "no diagnosis"}
    assert sum("/v2/articles" in url for url in mock.requests) == 1
    assert Counter(subject.label for subject in peking.subjects) == {1: 19, 0: 23}


def test_the_real_atlases_are_named_by_value(tmp_path, real_data):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path in (real_data / "atlases").glob("HarvardOxford*"):
            tar.add(path, f"data/atlases/{'HarvardOxford/' * (path.suffix == '.gz')}{path.name}")
    files = {f"github/{CEREBELLUM}/{name}": (real_data / "atlases" / name).read_bytes() for name in CEREBELLUM_MD5}
    with serving(files | {f"nitrc/{HARVARD_OXFORD}": archive.getvalue()}) as mock:
        _, study = settings(tmp_path, {"mine": {"source": "abide"}}, mirrors=mock.mirrors)
        for name, md5 in CEREBELLUM_MD5.items():
            Service("github", study).require(f"{CEREBELLUM}/{name}", md5)
        atlases = [fetch_atlas(name, study) for name in ("harvard_oxford", "cerebellum")]
    assert [len(names) for _, names in atlases] == [48 + 15, 34]
    for path, names in atlases:
        assert set(np.unique(nib.load(path).dataobj)) - {0} <= set(names)
        sided = [r for r in atlas_regions(path, names) if r.name.startswith(("Left", "Right")) and r.centre]
        assert len(sided) > 10 and all((r.centre[0] < 0) == r.name.startswith("Left") for r in sided)


def test_abides_trs_differ_within_a_site(tmp_path):
    sites = {"CMU": ("CMU_a", 1, 1), "cmu": ("CMU_b", 1, 1), "LEUVEN_2": ("Leuven_2", 1, 1)}
    with serving(services.atlas_files() | services.abide_files(sites)) as mock:
        listing = listed(tmp_path, {"source": "abide"}, mirrors=mock.mirrors)
    assert [subject.runs[0].tr for subject in listing.subjects] == [2, 2, 1.5, 1.5, 1.65, 1.65]


def test_adhd200_takes_one_protocol_and_its_sidecars_tr(tmp_path):
    files = {key: made for key, made in services.adhd200_files().items() if "0010001" in key or "partic" in key}
    scans = [key for key in files if "run-1" in key]
    for acq, run in ((1, 1), (2, 1), (2, 2)):
        files |= {key.replace("run-1", f"acq-{acq}_run-{run}"): files[key] for key in scans}
    files |= {key.replace(".nii.gz", ".json"): b'{"RepetitionTime": 3}' for key in files if "preproc" in key}
    with serving({key: made for key, made in files.items() if key not in scans}) as mock:
        cohort = {"source": "adhd200", "site": "Peking_3", "subjects": ["10001"]}
        (subject,) = listed(tmp_path, cohort, mirrors=mock.mirrors).subjects
    assert [("acq-2" in run.path, run.tr) for run in subject.runs] == [(True, 3)] * 2


def test_washus_table_heads_its_ids_differently(tmp_path):
    (tmp_path / "WashU_phenotypic.csv").write_text("ScanDirID,Gender,Age,DX\n15001,1,9.5,0\n")
    (tmp_path / "0015001").mkdir()
    (tmp_path / "0015001" / "sfnwmrda0015001_session_1_rest_1.nii.gz").touch()
    (subject,) = listed(tmp_path, {"source": "adhd200", "site": "WashU", "folder": str(tmp_path)}).subjects
    assert subject.id == "0015001"


def test_cobres_list_is_read_to_its_last_page_and_the_spaces_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(cobre, "PAUSE", 0)
    files = dict(list(services.cobre_files().items())[:13])
    with serving(files | services.atlas_files()) as mock:
        mock.largest_page = 5
        built = build(tmp_path, {"source": "cobre", "subjects": ["40005", "40006"]}, mirrors=mock.mirrors)
    assert list(built.subjects["subject"]) == ["0040005"] and list(built.excluded) == ["0040006"]
    named = [built.acquisition[key] for key in ("space", "atlas", "atlas_space")]
    assert named == ["MNI152NLin2009aSym", "AAL", "MNI152NLin6Asym"] and "by its affine alone" in built.notes


def test_cobres_real_list_and_table(tmp_path, real_data, monkeypatch):
    """The mock serves the real names and checksums, and the files are not fetched."""
    real = json.loads((real_data / "cobre" / "article-4197885.json").read_text())["files"]
    sums = []

    def download(self, url, path, md5):
        sums.append(md5)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.write_bytes(synthetic.gzipped((real_data / "cobre" / "phenotypic_data.tsv").read_bytes()))

    monkeypatch.setattr(services.Services, "_article_files", lambda self: real)
    monkeypatch.setattr(Service, "download", download)
    with serving({}) as mock:
        listing = listed(tmp_path, {"source": "cobre"}, mirrors=mock.mirrors)
    assert Counter(subject.label for subject in listing.subjects) == {1: 72, 0: 74}
    assert len(sums) == 293 and all(sums) and all(subject.columns["motion"] for subject in listing.subjects)
