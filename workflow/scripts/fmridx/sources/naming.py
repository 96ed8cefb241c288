"""Giving a listing its regions, from a table, an atlas or both."""

from fmridx.errors import InputError
from fmridx.sources.atlases import atlas_regions, fetch_atlas
from fmridx.sources.listing import Listing, Settings
from fmridx.sources.reading.cells import fold
from fmridx.sources.reading.regions import read_regions_table


def name_regions(listing: Listing, cohort: Settings, study: Settings, need_regions: bool) -> None:
    table = read_regions_table(cohort["regions"]) if cohort["regions"] else []
    if listing.kind != "bold":
        listing.regions = table or listing.regions
        return
    if not need_regions or fold(cohort["atlas"]) == "none":
        return
    path, names = fetch_atlas(cohort["atlas"], study)
    given = {region.label: region for region in table if region.label}
    if set(names) - set(given) and set(given) - set(names):
        raise InputError(
            f"The labels in {cohort['regions']} are not those of {path}. Give each region's value in the "
            "image in a `label` column."
        )
    listing.atlas = str(path)
    listing.regions = atlas_regions(path, {label: region.name for label, region in given.items()} or names)
    for region in listing.regions:
        if region.label in given:
            region.centre = given[region.label].centre or region.centre
            region.network = given[region.label].network
