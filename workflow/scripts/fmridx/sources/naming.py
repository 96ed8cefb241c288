"""Giving a listing its regions, from a table, an atlas or both."""

from fmridx.errors import InputError
from fmridx.sources.atlases import atlas_regions, fetch_atlas, label_table, table_beside
from fmridx.sources.known_regions import completed, regions_path
from fmridx.sources.listing import Listing, Region, Settings
from fmridx.sources.reading.cells import fold
from fmridx.sources.reading.regions import read_regions_table


def name_regions(listing: Listing, cohort: Settings, study: Settings, need_regions: bool) -> None:
    """Series without a table get their regions later, from their headers."""
    if listing.kind in ("series", "matrix") and cohort["regions"]:
        listing.regions = read_regions_table(regions_path(cohort["regions"]))
    elif listing.kind == "bold" and need_regions and fold(cohort["atlas"]) != "none":
        listing.atlas, listing.regions = _image_regions(cohort, study)
    listing.regions = completed(listing.regions)


def _image_regions(cohort: Settings, study: Settings) -> tuple[str, list[Region]]:
    path, names = fetch_atlas(cohort["atlas"], study)
    if cohort["regions"]:
        given = label_table(regions_path(cohort["regions"]), path, set(names))
        if set(names) - set(given) and set(given) - set(names):
            raise InputError(
                f"The labels in {cohort['regions']} are not those of {path}. Give each region's value in the "
                "image in a `label` column."
            )
        names = {label: region.name for label, region in given.items()}
    else:
        given = table_beside(path, set(names))
    regions = atlas_regions(path, names)
    for region in regions:
        if region.label in given:
            region.centre, region.network = given[region.label].centre or region.centre, given[region.label].network
    return str(path), regions
