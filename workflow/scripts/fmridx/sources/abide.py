"""ABIDE I Preprocessed, from the fcp-indi bucket."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.atlases import ABIDE, atlas_regions, fetch_atlas
from fmridx.sources.choosing.selection import select
from fmridx.sources.downloading.bucket import list_keys
from fmridx.sources.downloading.download import Service
from fmridx.sources.downloading.gather import gather
from fmridx.sources.listing import Listing, Run, Settings, Subject, as_list
from fmridx.sources.reading.cells import heading_key, number
from fmridx.sources.reading.phenotypes import Row, read_phenotypes

UNNAMED = "no_filename"
TR = {  # by the start of a file's name, since CMU and Leuven each used two
    **dict.fromkeys(["NYU", "UM", "USM", "STANFORD", "CALTECH", "SDSU", "YALE", "TRINITY", "CMU_A"], 2.0),
    **dict.fromkeys(["OLIN", "PITT", "CMU_B"], 1.5),
    **{"LEUVEN_1": 1.67, "LEUVEN_2": 1.65, "SBL": 2.2, "KKI": 2.5, "OHSU": 2.5, "MAXMUN": 3.0, "UCLA": 3.0},
}
SPACE = "MNI152"
NOT_CARRIED = ("", "Unnamed: 0", "X", "subject", "SUB_ID", "DX_GROUP", "SEX")
HEADINGS = {"group": "DX_GROUP", "site": "SITE_ID", "age": "AGE_AT_SCAN", "sex": "SEX", "motion": "func_mean_fd"}
CODES = {"DX_GROUP": {"1": "autism", "2": "control"}, "SEX": {"1": "male", "2": "female"}}


def abide(cohort: Settings, study: Settings) -> Listing:
    bucket, version = Service("fcp_indi", study), study["abide"]
    path = bucket.require(f"{ABIDE}/Phenotypic_V1_0b_preprocessed1.csv")
    rows = read_phenotypes(path, ["SUB_ID", "SITE_ID", "FILE_ID", "DX_GROUP"])
    group = _group_heading(cohort["group_column"], rows)
    listing = Listing("ABIDE", cohort["scans"] or "series", [_subject(row, group) for row in rows], public=True)
    select(listing, cohort | _contrast(cohort, group))
    if cohort["sample"] != "all":
        listing.exclude(f"in the {cohort['sample']} sample", lambda s: _outside_sample(s.columns, cohort["sample"]))
    derivative = f"rois_{version['atlas']}" if listing.kind == "series" else "func_preproc"
    outputs = f"{ABIDE}/Outputs/{version['pipeline']}/{version['strategy']}"
    lacking = f"no {version['pipeline']}/{version['strategy']}/{derivative} file at {bucket.address}"
    gather(listing, cohort, study, _fetcher(bucket, outputs, derivative, rows, cohort["tr"]), lacking)
    if version["pipeline"] == "niak":
        listing.notes.append("NIAK deleted volumes without saying which, so the noise spectrum cannot allow for them.")
    if derivative == "rois_aal" and not cohort["regions"]:
        listing.regions = atlas_regions(*fetch_atlas("aal", study))
    return listing


def _group_heading(group_column: str, rows: list[Row]) -> str:
    headings = {heading_key(name): name for row in rows[:1] for name in row} | HEADINGS
    if heading_key(group_column) not in headings:
        raise InputError(f"ABIDE has no column {group_column!r}. Set `group_column` to one such as SEX or DSM_IV_TR.")
    return headings[heading_key(group_column)]


def _contrast(cohort: Settings, group: str) -> Settings:
    """The config may name a group by ABIDE's code, or by its meaning."""
    control = cohort["control"] or {"DX_GROUP": "control", "DSM_IV_TR": "0"}.get(group)
    codes = CODES.get(group, {})
    patients = [codes.get(name, name) for name in as_list(cohort["patient"])]
    return {"control": codes.get(control or "", control), "patient": patients}


def _subject(row: Row, group: str) -> Subject:
    """If the groups are the sexes, sex is no covariate too. If they are not the diagnoses, those are carried along."""
    headings = HEADINGS | {"group": group, "diagnosis": "DX_GROUP"}
    for name in ("sex", "diagnosis"):
        if headings[name] == group:
            del headings[name]
    cells = {heading: CODES.get(heading, {}).get(text, text) for heading, text in row.items()}
    columns = {name: cells.get(heading, "") for name, heading in headings.items()}
    return Subject(row["SUB_ID"], columns | {name: row[name] for name in row if name not in NOT_CARRIED})


def _outside_sample(row: Row, sample: str) -> str | None:
    if row["FILE_ID"] == UNNAMED:
        return "no file name in ABIDE's table"
    if sample == "low_motion":
        motion = number(row["motion"])
        return None if motion is not None and motion < 0.2 else "mean motion is not under 0.2 mm"
    if sample == "quality_checked":
        strict = [row.get(name) for name in ("qc_rater_1", "qc_anat_rater_3", "qc_func_rater_3")]
        lenient = [row.get(name) for name in ("qc_anat_rater_2", "qc_func_rater_2")]
        return None if set(strict) == {"OK"} and set(lenient) <= {"OK", "maybe"} else "not passed by ABIDE's raters"
    return None


def _fetcher(
    bucket: Service, outputs: str, derivative: str, rows: list[Row], tr: float | None
) -> Callable[[Subject], list[Run]]:
    ending = f"_{derivative}.{'nii.gz' if derivative == 'func_preproc' else '1D'}"
    prefixes = defaultdict(set)
    for row in rows:
        if row["FILE_ID"] != UNNAMED:
            prefixes[row["SITE_ID"]].add(row["FILE_ID"].rpartition("_")[0])

    @cache
    def listed() -> list[str]:
        return [Path(key).name.removesuffix(ending) for key in list_keys(bucket, f"{outputs}/{derivative}")]

    def file_ids(subject: Subject) -> Iterator[str]:
        """Most rows without a file name do have a file, named like others of their site."""
        if subject.columns["FILE_ID"] != UNNAMED:
            yield subject.columns["FILE_ID"]
            return
        digits, folder = subject.id.zfill(7), bucket.folder / outputs / derivative
        guesses = [f"{prefix}_{digits}" for prefix in sorted(prefixes[subject.columns["site"]])]
        yield from sorted(guesses, key=lambda name: not (folder / f"{name}{ending}").is_file())
        yield from (name for name in listed() if name.endswith(f"_{digits}"))

    def fetch(subject: Subject) -> list[Run]:
        for file_id in file_ids(subject):
            if path := bucket.fetch(f"{outputs}/{derivative}/{file_id}{ending}"):
                mask = derivative == "func_preproc" and bucket.fetch(f"{outputs}/func_mask/{file_id}_func_mask.nii.gz")
                own_tr = next((TR[start] for start in TR if file_id.upper().startswith(f"{start}_")), None)
                atlas = derivative.removeprefix("rois_").upper() if derivative.startswith("rois_") else None
                return [Run(str(path), tr or own_tr, str(mask) if mask else None, space=SPACE, atlas=atlas)]
        return []

    return fetch
