"""The download path, against loopback mocks."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

from fmridx.errors import InputError
from fmridx.sources.atlases import fetch_atlas
from fmridx.sources.downloading import download
from tests.inputs import services
from tests.inputs.services import listening, serving
from tests.inputs.studies import build, listed, settings

TINY = {"NYU": ("NYU", 2, 2)}
FAULTS = [503, 403, 202, "cut", "cut_quietly", "html", "corrupt"]
COHORTS = {
    "abide series": ({"source": "abide"}, "NYU_0051002_rois_aal.1D"),
    "abide scans": ({"source": "abide", "scans": "bold"}, "NYU_0051002_func_preproc"),
    "abide table": ({"source": "abide"}, "Phenotypic"),
    "adhd200": ({"source": "adhd200", "site": "Peking_3", "subjects": ["10001"]}, "cAsym_desc-preproc_bold"),
    "cobre": ({"source": "cobre", "subjects": ["40001"]}, "/figshare/fmri_0040001.nii.gz"),
}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(download, "WAITS", (0, 0))


@pytest.fixture(scope="module")
def files():
    cobre = {key: made for key, made in services.cobre_files().items() if "0040001" in key or "pheno" in key}
    return services.atlas_files() | services.abide_files(TINY) | services.adhd200_files() | cobre


@pytest.fixture
def mock(files):
    with serving(dict(files)) as running:
        yield running


def assert_cache_is_sound(folder, mock):
    for path in (folder / "cache").rglob("*"):
        if path.is_file() and path.parent.name not in ("listings", "absent"):
            assert path.read_bytes() == mock.content(path.relative_to(folder / "cache").as_posix())


def spoil(mock, piece, fault):
    mock.faults[piece] = [fault] * 20


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("case", COHORTS)
def test_a_lasting_fault_is_an_error_that_leaves_no_bad_file(tmp_path, mock, case, fault):
    cohort, piece = COHORTS[case]
    spoil(mock, piece, fault)
    with pytest.raises(InputError, match="Could not get .* Run again later"):
        listed(tmp_path, cohort, mirrors=mock.mirrors)
    assert_cache_is_sound(tmp_path, mock)
    mock.faults.clear()
    assert len(listed(tmp_path, cohort, mirrors=mock.mirrors).subjects) == (1 if "subjects" in cohort else 4)
    assert_cache_is_sound(tmp_path, mock)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_retried(tmp_path, mock, fault):
    mock.faults["NYU_0051002_rois_aal.1D"] = [fault, fault]
    assert len(listed(tmp_path, {"source": "abide"}, mirrors=mock.mirrors).subjects) == 4
    assert_cache_is_sound(tmp_path, mock)


@pytest.mark.parametrize("fault", [503, 202, 404, "cut", "html"])
@pytest.mark.parametrize("case, piece", [("adhd200", "continuation-token"), ("cobre", "/v2/articles")])
def test_a_broken_listing_is_an_error(tmp_path, mock, case, piece, fault):
    spoil(mock, piece, fault)
    with pytest.raises(InputError, match="Could not get"):
        listed(tmp_path, COHORTS[case][0], mirrors=mock.mirrors)
    mock.faults.clear()
    (subject,) = listed(tmp_path, COHORTS[case][0], mirrors=mock.mirrors).subjects
    assert subject.runs[0].confounds


def test_an_error_page_is_not_an_empty_listing(tmp_path, mock):
    spoil(mock, "list-type", "html")
    with pytest.raises(InputError, match="in place of the listing"):
        listed(tmp_path, COHORTS["adhd200"][0], mirrors=mock.mirrors)


@pytest.mark.parametrize("case", COHORTS)
def test_cached_files_need_no_request(tmp_path, mock, case):
    first = listed(tmp_path, COHORTS[case][0], True, mirrors=mock.mirrors)
    mock.requests.clear()
    assert listed(tmp_path, COHORTS[case][0], True, mirrors=mock.mirrors) == first
    assert not mock.requests


def test_a_lacking_subject_is_excluded_even_offline_until_it_appears(tmp_path, mock):
    (key,) = [key for key in mock.files if key.endswith("0051003_rois_aal.1D")]
    content = mock.files.pop(key)
    for faults in ({}, {"/": [503] * 100}):
        mock.faults = faults
        built = build(tmp_path, {"source": "abide"}, mirrors=mock.mirrors)
        assert list(built.excluded) == ["51003"] and "no ccs/filt_global/rois_aal" in built.excluded["51003"]
    mock.faults, mock.files[key] = {}, content
    assert len(build(tmp_path, {"source": "abide"}, mirrors=mock.mirrors).subjects) == 4


def test_a_file_that_the_service_holds_damaged_is_an_exclusion(tmp_path, mock):
    (key,) = [key for key in mock.files if key.endswith("0051003_rois_aal.1D")]
    mock.files[key] = mock.content(key)[:-30]
    assert "cut short" in build(tmp_path, {"source": "abide"}, mirrors=mock.mirrors).excluded["51003"]


def test_an_unnamed_file_is_found_in_the_paged_listing(tmp_path, mock):
    (key,) = [key for key in mock.files if key.endswith("0051001_rois_aal.1D")]
    mock.files[key.replace("NYU_", "Zurich_")] = mock.files.pop(key)
    assert "Zurich_0051001" in listed(tmp_path, {"source": "abide"}, mirrors=mock.mirrors).subjects[0].runs[0].path


def test_a_folder_or_a_plain_web_server_is_a_mirror(tmp_path, mock):
    for key in [key for key in mock.files if "ABIDE" in key and "func_" not in key]:
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_bytes(mock.content(key))
    folder = str(tmp_path / "fcp_indi")
    assert len(build(tmp_path, {"source": "abide"}, mirrors={"fcp_indi": folder}).subjects) == 4
    assert not (tmp_path / "cache").exists()
    with listening(partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        mirrors = {"fcp_indi": f"http://127.0.0.1:{server.server_port}"}
        assert len(build(tmp_path, {"source": "abide"}, mirrors=mirrors).subjects) == 4


def test_studies_share_a_cache_at_once(tmp_path, mock):
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(listed, tmp_path, {"source": "abide"}, mirrors=mock.mirrors) for _ in range(3)]
    assert [len(run.result().subjects) for run in runs] == [4, 4, 4]
    assert_cache_is_sound(tmp_path, mock)


@pytest.mark.parametrize("fault", [404, 503, 202, "cut", "html"])
@pytest.mark.parametrize("atlas, regions", [("aal", 8), ("harvard_oxford", 8), ("cerebellum", 2)])
def test_atlases_survive_faults(tmp_path, mock, atlas, regions, fault):
    _, study = settings(tmp_path, {"mine": {"source": "abide"}}, mirrors=mock.mirrors)
    spoil(mock, "/", fault)
    with pytest.raises(InputError, match="mirrors"):
        fetch_atlas(atlas, study)
    assert_cache_is_sound(tmp_path, mock)
    mock.faults.clear()
    path, names = fetch_atlas(atlas, study)
    assert path.is_file() and len(names) == regions
