"""ADHD-200: fMRIPrep outputs in the fcp-indi bucket, or the user's copy of the Athena release."""

from contextlib import suppress
from functools import partial
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import select
from fmridx.sources.downloading.bucket import list_keys
from fmridx.sources.downloading.download import Service
from fmridx.sources.downloading.gather import gather
from fmridx.sources.listing import Listing, Run, Settings, Subject, as_list
from fmridx.sources.reading.bids import entities, fmriprep_files, in_order, is_preprocessed, version
from fmridx.sources.reading.cells import fold, number, subject_key
from fmridx.sources.reading.images import header_tr, open_scan
from fmridx.sources.reading.phenotypes import Row, read_phenotypes
from fmridx.sources.reading.sidecars import sidecar_of, sidecar_tr
from fmridx.sources.reading.spreadsheets import read_sheet

TR = {
    **dict.fromkeys(["Peking_1", "Peking_2", "Peking_3", "NYU", "Brown"], 2.0),
    **{"KKI": 2.5, "OHSU": 2.5, "WashU": 2.5, "NeuroIMAGE": 1.96, "Pittsburgh": 1.5},
}
ATHENA_IDS = ["ScanDir ID", "ScanDirID"]
ATHENA_SPACE = "NIHPD (a child template)"
SEXES = {"0": "female", "1": "male", "female": "female", "male": "male"}
CODES = {"0": "control", "1": "adhd", "2": "adhd", "3": "adhd"}


def adhd200(cohort: Settings, study: Settings) -> Listing:
    spelling = {fold(site): site for site in TR}
    if unknown := [site for site in as_list(cohort["site"]) if fold(site) not in spelling]:
        raise InputError(f"ADHD-200 has no site {', '.join(unknown)}. Set `site` to one of: {', '.join(TR)}.")
    sites = [spelling[fold(site)] for site in as_list(cohort["site"])]
    if cohort["folder"]:
        folder = Path(cohort["folder"]).expanduser()
        tables = {site: _athena_table(folder / f"{site}_phenotypic.csv") for site in sites}
        only_series = any(folder.glob("*/sfnwmrda*.1D")) and not any(folder.glob("*/sfnwmrda*.nii*"))
        kind = cohort["scans"] or ("series" if cohort["parcellation"] or only_series else "bold")
        atlas = fold(cohort["parcellation"] or "aal") if kind == "series" else None
        files = f"{atlas} series" if atlas else "scan"
        fetch, lacking = partial(_athena_runs, folder, atlas), f"no sfnwmrda {files} in {folder}"
    else:
        kind = "bold"
        bucket, layout = Service("fcp_indi", study), study["adhd200"]
        paths = {site: bucket.require(f"data/Projects/ADHD200/RawDataBIDS/{site}/participants.tsv") for site in sites}
        tables = {site: read_phenotypes(path, ["participant_id"]) for site, path in paths.items()}
        fetch = partial(_bucket_runs, bucket, layout)
        lacking = f"no {layout['space']} scan with confounds is listed under {bucket.address}/{layout['prefix']}"
    if cohort["parcellation"] and kind == "bold":
        raise InputError("`parcellation` chooses among the Athena series in a `folder`. Remove it for 4D scans.")
    listing = Listing("ADHD-200", kind, [], public=True, denoise=not cohort["folder"])
    _enrol(listing, [_subject(row, site) for site, rows in tables.items() for row in rows])
    labelled = any(subject.columns["group"] for subject in listing.subjects)
    select(listing, cohort | {"control": cohort["control"] or ("control" if labelled else None)})
    gather(listing, cohort, study, fetch, lacking)
    for subject in listing.subjects:
        for run in subject.runs:
            run.tr = cohort["tr"] or _own_tr(Path(run.path)) or TR[subject.columns["site"]]
    return listing


def _own_tr(scan: Path) -> float | None:
    """A site's subjects can differ: eight at Pittsburgh have 3 s. No site used 1 s, which is a placeholder."""
    if sidecar_of(scan).is_file() and (stated := sidecar_tr(sidecar_of(scan))):
        return stated
    with suppress(InputError):  # the cohort's checks exclude a scan that cannot be read
        return stated if (stated := header_tr(open_scan(scan))) != 1 else None
    return None


def _athena_table(path: Path) -> list[Row]:
    heading = read_sheet(path, ATHENA_IDS).find(*ATHENA_IDS) or ATHENA_IDS[0]
    return [{"participant_id": row.pop(heading), **row} for row in read_phenotypes(path, [heading])]


def _subject(row: Row, site: str) -> Subject:
    """One row, of either the BIDS table or the older CSV."""
    cells = {fold(name): text for name, text in row.items() if name}
    name = subject_key(cells.pop("participant_id")).zfill(7)
    dx = fold(cells.get("dx", ""))
    group = (
        "adhd" if dx.startswith("adhd") else "control" if dx.startswith("typically") else CODES.get(subject_key(dx), "")
    )
    age = cells.get("age", "") if number(cells.get("age", "")) else ""
    sex = SEXES.get(subject_key(cells.pop("gender", "")), "")
    return Subject(name, cells | {"group": group, "site": site, "age": age, "sex": sex})


def _enrol(listing: Listing, subjects: list[Subject]) -> None:
    """Rows may repeat. The first with a diagnosis counts, unless another contradicts it."""
    first: dict[str, Subject] = {}
    disputed = set()
    for subject in sorted(subjects, key=lambda subject: not subject.columns["group"]):
        if subject.columns["group"] not in ("", first.setdefault(subject.id, subject).columns["group"]):
            disputed.add(subject.id)
    for name in disputed:
        first[name].columns["group"] = ""
    listing.subjects = list(first.values())


def _athena_runs(folder: Path, atlas: str | None, subject: Subject) -> list[Run]:
    """The subject's region series over this atlas or, without one, its 4D scans."""
    ending = f"_{atlas}_TCs.1D" if atlas else ".nii*"
    scans = (folder / subject.id).glob(f"sfnwmrda{subject.id}_session_*_rest_*{ending}")
    return [Run(str(path), space=ATHENA_SPACE, atlas=atlas) for path in in_order(list(scans))]


def _bucket_runs(bucket: Service, layout: Settings, subject: Subject) -> list[Run]:
    keys = list(map(Path, list_keys(bucket, f"{layout['prefix'].strip('/')}/sub-{subject.id}")))
    scans = [key for key in in_order(keys) if is_preprocessed(key) and entities(key).get("space") == layout["space"]]
    usual = max(map(version, scans), key=[*map(version, scans)].count, default=None)
    runs = []
    for key in (key for key in scans if version(key) == usual):  # another `acq-` is no further run
        mask, confounds = fmriprep_files(key, keys)
        if not confounds:
            continue
        if not (bucket.folder / key).is_file():  # a cached scan needs no network
            for sidecar in {sidecar_of(key), sidecar_of(Path(confounds))} & {*keys}:
                bucket.fetch(sidecar.as_posix())
        if (table := bucket.fetch(confounds)) and (scan := bucket.fetch(key.as_posix())):
            brain = mask and bucket.fetch(mask)
            runs.append(Run(str(scan), None, str(brain) if brain else None, str(table), space=layout["space"]))
    return runs
