"""Label images and the names of their regions."""

import gzip
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import nibabel as nib
import numpy as np

from fmridx.errors import InputError
from fmridx.files import checksum, whole
from fmridx.sources.downloading.download import Service
from fmridx.sources.listing import Region, Settings
from fmridx.sources.reading.cells import fold
from fmridx.sources.reading.images import read_volume
from fmridx.sources.reading.regions import read_regions_table
from fmridx.sources.reading.spreadsheets import read_text

Atlas = tuple[Path, dict[int, str]]
ABIDE = "data/Projects/ABIDE_Initiative"
HARVARD_OXFORD = "frs/download.php/9902/HarvardOxford.tgz"
CEREBELLUM = "DiedrichsenLab/cerebellar_atlases/1b62fdc0954d34ed768ec36e81ce6a007dbe9e3c/Diedrichsen_2009"
CEREBELLUM_MD5 = {
    "atl-Anatom_space-MNI_dseg.nii": "facd42e039f2aad06c2422c559d0c584",
    "atl-Anatom.tsv": "78bc9fad43f9c02ecfac74a03de44144",
}
SUBCORTICAL_OFFSET = 100
NOT_NUCLEI = ("White Matter", "Cerebral Cortex", "Ventric")


def fetch_atlas(name_or_path: str, study: Settings) -> Atlas:
    """A label image, and the name of each label value."""
    fetch = ATLASES.get(fold(name_or_path).replace("-", "_"))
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


def _aal(study: Settings) -> Atlas:
    bucket = Service("fcp_indi", study)
    lines = read_text(bucket.require(f"{ABIDE}/Resources/aal_labels.csv")).splitlines()
    pairs = (line.partition(",") for line in lines)
    names = {int(label): name.strip() for label, _, name in pairs if label.isdecimal()}
    return bucket.require(f"{ABIDE}/Resources/aal_roi_atlas.nii.gz"), names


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
        with whole(merged) as partial:
            nib.save(nib.Nifti1Image(labels, cortex.affine), partial)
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
    """Any label image. A `.tsv` of the same name, as in BIDS, names its regions."""
    if not path.is_file():
        raise InputError(f"The atlas {path} does not exist. Use a label image, or one of: {', '.join(ATLASES)}, none.")
    values = np.unique(read_volume(path)[0])
    if (values != values.round()).any() or values.min() < 0 or np.count_nonzero(values) < 2:
        raise InputError(f"{path} is not a label image. Give a whole number to each region, and 0 to the background.")
    table = path.with_name(path.name.removesuffix(".gz")).with_suffix(".tsv")
    names = {region.label: region.name for region in read_regions_table(table)} if table.is_file() else {}
    return path, {int(value): names.get(int(value), str(int(value))) for value in values if value}


ATLASES = {"aal": _aal, "harvard_oxford": _harvard_oxford, "cerebellum": _cerebellum}
