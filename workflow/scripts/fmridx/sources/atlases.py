"""Label images and the names of their regions."""

import gzip
import tarfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import nibabel as nib
import numpy as np

from fmridx.errors import InputError
from fmridx.files import checksum, whole
from fmridx.limits import MAX_REGIONS
from fmridx.sources.downloading.download import Service
from fmridx.sources.listing import Region, Settings
from fmridx.sources.reading.cells import bare
from fmridx.sources.reading.images import read_volume
from fmridx.sources.reading.regions import read_labelled_regions, read_regions_table
from fmridx.sources.reading.spreadsheets import read_text

Atlas = tuple[Path, dict[int, str]]
ABIDE = "data/Projects/ABIDE_Initiative"
HARVARD_OXFORD = "frs/download.php/9902/HarvardOxford.tgz"
CEREBELLUM = "DiedrichsenLab/cerebellar_atlases/1b62fdc0954d34ed768ec36e81ce6a007dbe9e3c/Diedrichsen_2009"
CEREBELLUM_MD5 = {
    "atl-Anatom_space-MNI_dseg.nii": "facd42e039f2aad06c2422c559d0c584",
    "atl-Anatom.tsv": "78bc9fad43f9c02ecfac74a03de44144",
}
SCHAEFER = (
    "ThomasYeoLab/CBIG/v0.14.3-Update_Yeo2011_Schaefer2018_labelname/"
    "stable_projects/brain_parcellation/Schaefer2018_LocalGlobal/Parcellations/MNI"
)
SCHAEFER_SIZES = range(100, 1001, 100)
SUBCORTICAL_OFFSET = 100
NOT_NUCLEI = ("White Matter", "Cerebral Cortex", "Ventric")


def fetch_atlas(name_or_path: str, study: Settings) -> Atlas:
    """A label image, and the name of each label value."""
    fetch = {bare(name): fetch for name, fetch in ATLASES.items()}.get(bare(name_or_path))
    return fetch(study) if fetch else _own_atlas(Path(name_or_path).expanduser())


def atlas_regions(path: Path, names: dict[int, str]) -> list[Region]:
    """The named regions in order of label value, each with its centre of mass."""
    labels, grid = read_volume(path)
    voxels = np.argwhere(labels)
    values, millimetres = labels[tuple(voxels.T)], nib.affines.apply_affine(grid.affine, voxels)
    members = {label: millimetres[values == label] for label in sorted(names)}
    return [
        Region(label, names[label], points.mean(axis=0).round(1).tolist() if len(points) else None)
        for label, points in members.items()
    ]


def label_table(table: Path, image: Path, labels: set[int]) -> dict[int, Region]:
    """A table's regions by their value in an image that has these labels. One that may be off by one is refused."""
    regions, labelled = read_labelled_regions(table)
    given = {region.label: region for region in regions}
    if not labelled and len(regions) != max(labels):
        raise InputError(
            f"{table} has {len(regions)} regions, and the labels of {image} run to {max(labels)}. "
            "Give each region's value in the image in a `label` column."
        )
    if 0 in given and labels - set(given):
        raise InputError(
            f"{table} gives {given[0].name} the label 0, which is the background of {image}. If the table counts "
            "from 0, add 1 to its labels; otherwise delete that row."
        )
    return {label: region for label, region in given.items() if label}


def table_beside(image: Path, labels: set[int]) -> dict[int, Region]:
    """The regions in a `.tsv` of the image's name, as BIDS has it, if there is one."""
    table = image.with_name(image.name.removesuffix(".gz")).with_suffix(".tsv")
    return label_table(table, image, labels) if table.is_file() else {}


def aal_names(path: Path) -> dict[int, str]:
    pairs = (line.partition(",") for line in read_text(path).splitlines())
    return {int(label): name.strip() for label, _, name in pairs if label.isdecimal()}


def _aal(study: Settings) -> Atlas:
    bucket = Service("fcp_indi", study)
    names = aal_names(bucket.require(f"{ABIDE}/Resources/aal_labels.csv"))
    return bucket.require(f"{ABIDE}/Resources/aal_roi_atlas.nii.gz"), names


def schaefer_names(path: Path) -> dict[int, str]:
    rows = map(str.split, read_text(path).splitlines())
    names = {int(row[0]): row[1] for row in rows if len(row) > 1 and row[0].isdecimal()}
    if not names:
        raise InputError(f"{path} does not list Schaefer's parcels. Delete or replace it.")
    return names


def _schaefer(size: int, study: Settings) -> Atlas:
    github, stem = Service("github", study), f"{SCHAEFER}/Schaefer2018_{size}Parcels_7Networks_order"
    return github.require(f"{stem}_FSLMNI152_2mm.nii.gz"), schaefer_names(github.require(f"{stem}.txt"))


def _harvard_oxford(study: Settings) -> Atlas:
    """The cortical regions, with the subcortical nuclei and the brain stem laid over them."""
    path = Service("nitrc", study).require(HARVARD_OXFORD)
    try:
        with tarfile.open(path) as archive:
            cortex, names = _harvard_oxford_part(archive, "cort", "Cortical")
            below, lower_names = _harvard_oxford_part(archive, "sub", "Subcortical")
    except (KeyError, EOFError, tarfile.TarError) as error:
        raise InputError(f"{path} is not FSL's Harvard-Oxford archive ({error}). Delete or replace it.") from None
    labels = np.asarray(cortex.dataobj).astype(np.int16)
    for value, name in lower_names.items():
        if not any(word in name for word in NOT_NUCLEI):
            labels[np.asarray(below.dataobj) == value] = SUBCORTICAL_OFFSET + value
            names[SUBCORTICAL_OFFSET + value] = name
    merged = Path(study["cache"]).expanduser() / "atlases" / f"harvard_oxford-{checksum(path)[:8]}.nii.gz"
    if not merged.exists():
        with whole(merged) as unfinished:
            nib.save(nib.Nifti1Image(labels, cortex.affine), unfinished)
    return merged, names


def _harvard_oxford_part(archive: tarfile.TarFile, short: str, long: str) -> tuple[nib.Nifti1Image, dict[int, str]]:
    def read(name: str) -> bytes:
        stream = archive.extractfile(f"data/atlases/{name}")
        return stream.read() if stream else b""

    image = gzip.decompress(read(f"HarvardOxford/HarvardOxford-{short}-maxprob-thr25-2mm.nii.gz"))
    labels = ElementTree.fromstring(read(f"HarvardOxford-{long}.xml")).iter("label")
    names = {int(label.attrib["index"]) + 1: (label.text or "").strip() for label in labels}
    return nib.Nifti1Image.from_bytes(image), names


def _cerebellum(study: Settings) -> Atlas:
    github = Service("github", study)
    pinned = github.address == "https://raw.githubusercontent.com"  # a mirror may hold another copy
    image, table = (
        github.require(f"{CEREBELLUM}/{name}", md5 if pinned else None) for name, md5 in CEREBELLUM_MD5.items()
    )
    return image, {region.label: region.name for region in read_regions_table(table)}


def _own_atlas(path: Path) -> Atlas:
    """Any label image."""
    if not path.is_file():
        raise InputError(f"The atlas {path} does not exist. Use a label image, or one of: {', '.join(ATLASES)}, none.")
    values = np.unique(read_volume(path)[0])
    if (values != values.round()).any() or values.min() < 0 or np.count_nonzero(values) < 2:
        raise InputError(f"{path} is not a label image. Give a whole number to each region, and 0 to the background.")
    labels = [int(value) for value in values if value]
    if len(labels) > MAX_REGIONS:
        raise InputError(f"{path} has {len(labels):,} labels, and the limit is {MAX_REGIONS:,}. Use a coarser atlas.")
    given = table_beside(path, set(labels))
    return path, {label: given[label].name if label in given else str(label) for label in labels}


ATLASES: dict[str, Callable[[Settings], Atlas]] = {
    "aal": _aal,
    "harvard_oxford": _harvard_oxford,
    "cerebellum": _cerebellum,
    **{f"schaefer{size}": partial(_schaefer, size) for size in SCHAEFER_SIZES},
}
