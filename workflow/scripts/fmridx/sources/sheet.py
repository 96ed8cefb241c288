"""A lab's own subject sheet."""

from pathlib import Path

from fmridx.errors import InputError
from fmridx.sources.choosing.selection import select
from fmridx.sources.listing import MATRIX_LAYOUTS, Listing, Settings
from fmridx.sources.reading.participants import merge_rows, read_participants

SCAN_COLUMNS = {"series": "timeseries", "bold": "bold"}


def sheet(cohort: Settings, study: Settings) -> Listing:
    table = read_participants(Path(cohort["sheet"]).expanduser(), cohort)
    filled = {name for row in table.rows.values() for name, text in row.items() if text}
    kinds = [kind for kind, column in SCAN_COLUMNS.items() if column in filled and cohort["scans"] in (kind, None)]
    if not kinds and cohort["scans"]:
        wanted = SCAN_COLUMNS[cohort["scans"]]
        raise InputError(*table.problems, f"{table.path} names no scans. List their paths in a `{wanted}` column.")
    if len(kinds) > 1:
        raise InputError(
            f"{table.path} has both `timeseries` and `bold`. Choose with `scans: series` or `scans: bold`."
        )
    kind = kinds[0] if kinds else "none"  # a table of features needs no scans
    subjects, denoise = merge_rows(table, SCAN_COLUMNS.get(kind)), bool(kinds) and "confounds" in filled
    listing = Listing(str(table.path), kind, subjects, denoise=denoise, problems=table.problems)
    _set_layout(listing, cohort)
    select(listing, cohort)
    return listing


def _set_layout(listing: Listing, cohort: Settings) -> None:
    if cohort["layout"] and listing.kind == "bold":
        listing.problems.append(f"`layout` describes `timeseries` files, and {listing.origin} has 4D scans. Remove it.")
        return
    for run in (run for subject in listing.subjects for run in subject.runs):
        run.layout = cohort["layout"]
    if cohort["layout"] in MATRIX_LAYOUTS and listing.kind == "series":
        listing.kind, listing.denoise = "matrix", False
        if cohort["denoise"]:
            raise InputError(f"The matrices of {listing.origin} cannot be denoised. Remove the cohort's `denoise`.")
