"""The regions of AAL and Schaefer's atlases, whose names, centres and networks come with fmridx."""

import re
from dataclasses import replace
from pathlib import Path

from fmridx.bundle import RESOURCES
from fmridx.sources.listing import Region
from fmridx.sources.reading.cells import bare
from fmridx.sources.reading.regions import read_regions_table

TABLES = RESOURCES / "atlases"
# R puts an X before a name that starts with a digit, and Python prints nilearn's bytes as b'...'.
SCHAEFER_NAME = re.compile(
    r"(?:b'|X)?(?:(?P<networks>1?7)Networks_)?(?P<parcel>[LR]H_(?P<network>"
    r"Vis(?:Cent|Peri)?|TempPar|(?:SomMot|DorsAttn|SalVentAttn|Limbic|Cont|Default)[ABC]?)_\w*\d)'?",
    re.IGNORECASE,
)
SCHAEFER_FILE = re.compile(r"schaefer.*(?<!1)7[-_ ]?net", re.IGNORECASE)
AAL_SIZE = 116
FEWEST_LABELS = 3  # fewer may be another atlas's: FreeSurfer has a 2001 and a 2002 too


def regions_path(name_or_path: str) -> Path:
    """The table that a cohort's `regions` means."""
    bundled = TABLES / f"{bare(name_or_path)}.tsv"
    return bundled if bundled.is_file() and not Path(name_or_path).is_file() else Path(name_or_path).expanduser()


def loose_name(name: str) -> str:
    """A region's name without its punctuation, or the prefixes that tools give Schaefer's."""
    return bare(parsed["parcel"] if (parsed := SCHAEFER_NAME.fullmatch(name)) else name)


def atlas_of_size(size: int) -> str | None:
    """The known atlas with so many regions. Others have as many: Craddock's, Yan's, and Schaefer's in another order."""
    name = "aal" if size == AAL_SIZE else f"schaefer{size}"
    return name if (TABLES / f"{name}.tsv").is_file() else None


def named_by_files(paths: list[str], size: int) -> list[Region]:
    """Schaefer's parcels, if each file's name or folder says that it holds them in the order of 7 networks."""
    table = TABLES / f"schaefer{size}.tsv"
    named = table.is_file() and all(SCHAEFER_FILE.search("/".join(Path(path).parts[-2:])) for path in paths)
    return read_regions_table(table) if named else []


def completed(regions: list[Region]) -> list[Region]:
    """The regions, with whatever they lack and a known atlas has. Nothing that is given changes."""
    own_networks = any(region.network for region in regions)
    return [
        replace(
            region,
            name=known.name if region.name == str(region.label) else region.name,
            centre=region.centre or known.centre,
            network=region.network if own_networks else known.network,
        )
        for region, known in zip(regions, _as_aal(regions) or _as_schaefer(regions), strict=True)
    ]


def _as_aal(regions: list[Region]) -> list[Region] | None:
    aal = read_regions_table(TABLES / "aal.tsv")
    by_name, by_label = {bare(region.name): region for region in aal}, {region.label: region for region in aal}
    if all(bare(region.name) in by_name for region in regions):
        return [by_name[bare(region.name)] for region in regions]
    if len(regions) >= FEWEST_LABELS and all(region.label in by_label for region in regions):
        return [by_label[region.label] for region in regions]
    return None


def _as_schaefer(regions: list[Region]) -> list[Region]:
    """A parcel's name holds its network. Its centre is known only if all the parcels of one size are there,
    since every size uses the same names for other places. Other regions, such as XCP-D's nuclei, stay as they are."""
    parsed = [SCHAEFER_NAME.fullmatch(region.name) for region in regions]
    parcels = [bare(f"{name['networks'] or 7}Networks_{name['parcel']}") if name else "" for name in parsed]
    path = TABLES / f"schaefer{sum(map(bool, parcels))}.tsv"
    centres = {bare(region.name): region.centre for region in read_regions_table(path)} if path.is_file() else {}
    whole = centres.keys() == set(parcels) - {""}
    return [
        replace(region, centre=centres[parcel] if whole else None, network=name["network"]) if name else region
        for region, name, parcel in zip(regions, parsed, parcels, strict=True)
    ]
