"""Loopback mocks of the fcp-indi bucket, figshare, NITRC and GitHub. They hold our assumptions about them."""

import csv
import hashlib
import io
import json
import tarfile
import threading
from contextlib import contextmanager
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np

from fmridx.sources.atlases import ABIDE, CEREBELLUM, HARVARD_OXFORD
from tests.inputs import synthetic
from tests.inputs.synthetic import BRAIN, OCTANTS, gzipped, image, table

ADHD = "data/Projects/ADHD200"
AAL = {2001 + 100 * (i // 2) + i % 2: f"Lobe{i // 2 + 1}_{'LR'[i % 2]}" for i in range(8)}
ABIDE_SITES = {"STANFORD": ("Stanford", 19, 20), "UM_2": ("UM_2", 13, 22)}  # file prefix, patients, controls
PAGE = 2  # keys in a page of a listing
WEB_PAGE = b"<!DOCTYPE html><html><body>Down for maintenance</body></html>"


class Services:
    """`files` maps `service/key` to bytes, or to a function that makes them.

    `faults` maps a piece of a URL to the faults that its next requests meet, in order: a status code,
    `cut`, `cut_quietly` (with a matching length and no checksum), `html` or `corrupt`.
    """

    def __init__(self, address, files):
        self.address, self.files, self.faults, self.requests = address, files, {}, []
        self.largest_page = 1000  # of figshare's list of files
        self.mirrors = {name: f"{address}/{name}" for name in ("fcp_indi", "figshare", "nitrc", "github")}

    def content(self, key):
        content = self.files[key]
        return content() if callable(content) else content

    def answer(self, url):
        """The status, body and headers."""
        self.requests.append(url)
        fault = next((queue.pop(0) for piece, queue in self.faults.items() if piece in url and queue), None)
        if isinstance(fault, int):
            return fault, b"", {}
        if fault == "html":
            return 200, WEB_PAGE, {}
        status, body, headers = self._sound_answer(urlsplit(url))
        if fault == "cut":
            return status, body[: len(body) // 2], headers | {"Content-Length": len(body)}
        if fault == "cut_quietly":
            return status, body[: len(body) * 2 // 3].rsplit(b"\t", 2)[0], {}
        return status, body[:-2] + b"00" if fault == "corrupt" else body, headers

    def _sound_answer(self, url):
        key, query = unquote(url.path).lstrip("/"), dict(parse_qsl(url.query))
        if key == "fcp_indi/" and query.get("list-type") == "2":
            return 200, self._listing(query["prefix"], int(query.get("continuation-token", 0))), {}
        if key == "figshare/v2/articles/4197885":  # figshare promises no more than ten files here
            return 200, json.dumps({"files": self._article_files()[:10]}).encode(), {}
        if key == "figshare/v2/articles/4197885/files":
            size, page = min(int(query.get("page_size", 10)), self.largest_page), int(query.get("page", 1))
            return 200, json.dumps(self._article_files()[size * (page - 1) : size * page]).encode(), {}
        if key.startswith("redirect/"):
            return 302, b"", {"Location": f"{self.address}/{key.removeprefix('redirect/')}"}
        if key not in self.files:
            return 404, b"<Error><Code>NoSuchKey</Code></Error>", {}
        body = self.content(key)
        return 200, body, {"ETag": f'"{hashlib.md5(body).hexdigest()}"'}

    def _listing(self, prefix, start):
        keys = sorted(key.removeprefix("fcp_indi/") for key in self.files if key.startswith(f"fcp_indi/{prefix}"))
        more = start + PAGE < len(keys)
        return (
            '<?xml version="1.0"?><ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">'
            f"<IsTruncated>{str(more).lower()}</IsTruncated>"
            + f"<NextContinuationToken>{start + PAGE}</NextContinuationToken>" * more
            + "".join(f"<Contents><Key>{key}</Key></Contents>" for key in keys[start : start + PAGE])
            + "</ListBucketResult>"
        ).encode()

    def _article_files(self):
        """As in the real list, a file may lack its `computed_md5`."""
        sums = {key: hashlib.md5(self.content(key)).hexdigest() for key in self.files if key.startswith("figshare/")}
        return [
            {
                "name": key.removeprefix("figshare/"),
                "download_url": f"{self.address}/redirect/{key}",
                "supplied_md5": md5,
                "computed_md5": "" if key.endswith("1.nii.gz") else md5,
            }
            for key, md5 in sums.items()
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body, headers = self.server.services.answer(self.path)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def listening(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def serving(files):
    with listening(_Handler) as server:
        server.services = Services(f"http://127.0.0.1:{server.server_port}", files)
        yield server.services


@contextmanager
def public_services(phenotypes=None):
    """Serve every public cohort and atlas of the LLE paper, on small scans, and yield `mirrors`.

    `phenotypes` is the folder of the real ADHD-200 and COBRE tables; without it they are made up.
    """
    with serving(atlas_files() | abide_files() | adhd200_files(phenotypes) | cobre_files(phenotypes)) as services:
        yield services.mirrors


@cache
def _scan(subject, length, patient):
    return gzipped(image(synthetic.bold(int(subject), length, patient)))


def _series(subject):
    return table([f"#{label}" for label in AAL], synthetic.series(subject, 30, len(AAL))).encode()


def atlas_files():
    archive = io.BytesIO()
    parts = {
        ("cort", "Cortical"): (OCTANTS * (OCTANTS < 7), [f"Gyrus {i}" for i in range(1, 7)]),
        ("sub", "Subcortical"): (
            np.select([OCTANTS == 7, OCTANTS == 8, BRAIN], [2, 3, 1]),
            ["Left Cerebral Cortex ", "Left Thalamus", "Right Thalamus"],
        ),
    }
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for (short, long), (labels, names) in parts.items():
            xml = "".join(f'<label index="{i}">{name}</label>' for i, name in enumerate(names))
            for name, content in {
                f"HarvardOxford/HarvardOxford-{short}-maxprob-thr25-2mm.nii.gz": gzipped(image(labels)),
                f"HarvardOxford-{long}.xml": f"<atlas><data>{xml}</data></atlas>".encode(),
            }.items():
                member = tarfile.TarInfo(f"data/atlases/{name}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    lobules = table(["index", "name", "color"], [(1, "Left_V", "#00e65c"), (2, "Right_V", "#00cc52")])
    return {
        f"fcp_indi/{ABIDE}/Resources/aal_roi_atlas.nii.gz": gzipped(image(np.array([0, *AAL])[OCTANTS])),
        f"fcp_indi/{ABIDE}/Resources/aal_labels.csv": table(["# one,\n# two,"], AAL.items(), ",").encode(),
        f"nitrc/{HARVARD_OXFORD}": archive.getvalue(),
        f"github/{CEREBELLUM}/atl-Anatom_space-MNI_dseg.nii": image(OCTANTS * (OCTANTS < 3)).to_bytes(),
        f"github/{CEREBELLUM}/atl-Anatom.tsv": lobules.encode(),
    }


def abide_files(sites=ABIDE_SITES):
    """CCS series and scans. Each site's first subject has files, but no file name in the table."""
    files, rows, outputs = {}, [], f"fcp_indi/{ABIDE}/Outputs/ccs/filt_global"
    for site, (prefix, patients, controls) in sites.items():
        for i in range(patients + controls):
            subject = 51001 + len(rows)
            name, group = f"{prefix}_{subject:07}", 1 if i < patients else 2
            rows.append([subject, site, name if i else "no_filename", group, 8 + i % 9, 1 + i % 2, 0.05 + i % 7 / 32])
            files[f"{outputs}/rois_aal/{name}_rois_aal.1D"] = partial(_series, subject)
            files[f"{outputs}/func_preproc/{name}_func_preproc.nii.gz"] = partial(_scan, subject, 40, group == 1)
            files[f"{outputs}/func_mask/{name}_func_mask.nii.gz"] = gzipped(image(BRAIN))
    header = ["SUB_ID", "SITE_ID", "FILE_ID", "DX_GROUP", "AGE_AT_SCAN", "SEX", "func_mean_fd"]
    return files | {f"fcp_indi/{ABIDE}/Phenotypic_V1_0b_preprocessed1.csv": table(header, rows, ",").encode()}


def adhd200_files(phenotypes=None):
    """Peking_3, with IDs that lack their zeros and a repeated row."""
    if phenotypes:
        real = list(csv.DictReader((phenotypes / "PU_phenotypic.csv").read_text().splitlines()))[-42:]
        people = [(int(row["ScanDir ID"]), row["DX"] != "0", row["Age"]) for row in real]
    else:
        people = [(10001 + i, i < 19, 11 + i % 6) for i in range(42)]
    files, rows = {}, []
    for subject, patient, age in people:
        rows.append([subject, "ADHD-Combined" if patient else "Typically Developing Children", age, "Male", "Pass"])
        name = f"sub-{subject:07}"
        run = f"fcp_indi/{ADHD}/Outputs/fmriprep/fmriprep/{name}/ses-1/func/{name}_ses-1_task-rest_run-1"
        files[f"{run}_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz"] = partial(_scan, subject, 100, patient)
        files[f"{run}_space-MNI152NLin2009cAsym_desc-brain_mask.nii.gz"] = gzipped(image(BRAIN))
        files[f"{run}_space-T1w_desc-preproc_bold.nii.gz"] = b"never to be fetched"
        files[f"{run}_desc-confounds_regressors.tsv"] = synthetic.confounds(subject, 100).encode()
    participants = table(["participant_id", "dx", "age", "gender", "qc_rest_1"], [*rows, rows[0]])
    return files | {f"fcp_indi/{ADHD}/RawDataBIDS/Peking_3/participants.tsv": participants.encode()}


def cobre_files(phenotypes=None):
    """COBRE, with no heading over the IDs and no zeros in them."""
    if phenotypes:
        _, *rows = csv.reader((phenotypes / "COBRE_phenotypic_data.csv").read_text().splitlines())
    else:
        groups = ["Patient"] * 36 + ["Control"] * 38
        rows = [[40000 + i, 18 + i % 40, "Female" if i % 3 else "Male", "Right", g, ""] for i, g in enumerate(groups)]
    rows = [[int(subject), *rest] for subject, *rest in rows]
    header = ["", "Current Age", "Gender", "Handedness", "Subject Type", "Diagnosis"]
    files = {"figshare/phenotypic_data.tsv.gz": gzipped(table(header, rows).encode())}
    for subject, *_, group, _ in rows:
        if group != "Disenrolled":
            confounds = synthetic.confounds(subject, 100, synthetic.COBRE_COLUMNS)
            files[f"figshare/fmri_{subject:07}.nii.gz"] = partial(_scan, subject, 100, group == "Patient")
            files[f"figshare/fmri_{subject:07}.tsv.gz"] = gzipped(confounds.encode())
    return files
