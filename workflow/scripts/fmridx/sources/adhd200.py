"""ADHD-200: fMRIPrep outputs in the fcp-indi bucket, or the user's copy of the Athena release."""

from functools import partial
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import select
from fmridx.sources.downloading.bucket import list_keys
from fmridx.sources.downloading.download import Service
from fmridx.sources.downloading.gather import gather
from fmridx.sources.listing import Listing, Run, Settings, Subject, as_list
from fmridx.sources.reading.bids import BOLD, entities, fmriprep_files, in_order
from fmridx.sources.reading.cells import fold, number, subject_key
from fmridx.sources.reading.phenotypes import Row, read_phenotypes

TR = {
    **dict.fromkeys(["Peking_1", "Peking_2", "Peking_3", "NYU", "Brown"], 2.0),
    **{"KKI": 2.5, "OHSU": 2.5, "WashU": 2.5, "NeuroIMAGE": 1.96, "Pittsburgh": 1.5},
}
SEXES = {"0": "female", "1": "male", "female": "female", "male": "male"}
CODES = {"0": "control", "1": "adhd", "2": "adhd", "3": "adhd"}


def adhd200(cohort: Settings, study: Settings) -> Listing:
    spelling = {fold(site): site for site in TR}
    if unknown := [site for site in as_list(cohort["site"]) if fold(site) not in spelling]:
        raise InputError(f"ADHD-200 has no site {', '.join(unknown)}. Set `site` to one of: {', '.join(TR)}.")
    sites = [spelling[fold(site)] for site in as_list(cohort["site"])]
    if cohort["folder"]:
        folder = Path(cohort["folder"]).expanduser()
        tables = {site: read_phenotypes(folder / f"{site}_phenotypic.csv", ["ScanDir ID"]) for site in sites}
        fetch, lacking = partial(_athena_runs, folder), f"no sfnwmrda scan in {folder}"
    else:
        bucket, layout = Service("fcp_indi", study), study["adhd200"]
        paths = {site: bucket.require(f"data/Projects/ADHD200/RawDataBIDS/{site}/participants.tsv") for site in sites}
        tables = {site: read_phenotypes(path, ["participant_id"]) for site, path in paths.items()}
        fetch = partial(_bucket_runs, bucket, layout)
        lacking = f"no {layout['space']} scan with confounds is listed under {bucket.address}/{layout['prefix']}"
    listing = Listing("ADHD-200", "bold", [], public=True, denoise=not cohort["folder"])
    _enrol(listing, [_subject(row, site) for site, rows in tables.items() for row in rows])
    labelled = any(subject.columns["group"] for subject in listing.subjects)
    select(listing, cohort | {"control": cohort["control"] or ("control" if labelled else None)})
    gather(listing, cohort, study, fetch, lacking)
    for subject in listing.subjects:
        for run in subject.runs:
            run.tr = cohort["tr"] or TR[subject.columns["site"]]
    return listing


def _subject(row: Row, site: str) -> Subject:
    """One row, of either the BIDS table or the older CSV."""
    cells = {fold(name): text for name, text in row.items() if name}
    name = subject_key(cells.pop("participant_id", "") or cells.pop("scandir id", "")).zfill(7)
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


def _athena_runs(folder: Path, subject: Subject) -> list[Run]:
    scans = (folder / subject.id).glob(f"sfnwmrda{subject.id}_session_*_rest_*.nii*")
    return [Run(str(path)) for path in in_order(list(scans))]


def _bucket_runs(bucket: Service, layout: Settings, subject: Subject) -> list[Run]:
    keys = list(map(Path, list_keys(bucket, f"{layout['prefix'].strip('/')}/sub-{subject.id}")))
    runs = []
    for key in in_order(keys):
        if key.name.endswith(BOLD) and entities(key).get("space") == layout["space"]:
            mask, confounds = fmriprep_files(key, keys)
            if confounds and (table := bucket.fetch(confounds)) and (scan := bucket.fetch(key.as_posix())):
                brain = mask and bucket.fetch(mask)
                runs.append(Run(str(scan), None, str(brain) if brain else None, str(table)))
    return runs
