"""Write this folder's tables of regions: python workflow/resources/atlases/derive.py AAL_FOLDER SCHAEFER_FOLDER

AAL_FOLDER is ABIDE's `Resources`. SCHAEFER_FOLDER holds files from CBIG's `Schaefer2018_LocalGlobal/Parcellations/MNI`:
the 7-network, 2 mm image and labels of 400 parcels, and for each other size either the same or its centroid file.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from fmridx.cohort.tables import write_rows
from fmridx.sources.atlases import SCHAEFER_SIZES, aal_names, atlas_regions, schaefer_names
from fmridx.sources.known_regions import TABLES
from fmridx.sources.listing import Region
from fmridx.sources.reading.images import read_volume, resample_nearest
from fmridx.sources.reading.regions import read_regions_table

NOT_CORTEX = {
    "Cerebellum": ("Cerebelum", "Vermis"),
    "Subcortical": ("Hippocampus", "Amygdala", "Caudate", "Putamen", "Pallidum", "Thalamus"),
}


def schaefer_image(folder: Path, size: int) -> Path:
    return folder / f"Schaefer2018_{size}Parcels_7Networks_order_FSLMNI152_2mm.nii.gz"


def schaefer(folder: Path, size: int) -> list[Region]:
    image = schaefer_image(folder, size)
    if image.exists():
        regions = atlas_regions(image, schaefer_names(folder / f"Schaefer2018_{size}Parcels_7Networks_order.txt"))
    else:
        regions = read_regions_table(str(image).replace(".nii.gz", ".Centroid_RAS.csv"))
    for region in regions:
        region.network = region.name.split("_")[2]
    return regions


def aal(folder: Path, schaefer_folder: Path) -> list[Region]:
    """A cortical region takes the network that covers most of it among Schaefer's 400 parcels."""
    regions = atlas_regions(folder / "aal_roi_atlas.nii.gz", aal_names(folder / "aal_labels.csv"))
    parcels, grid = read_volume(schaefer_image(schaefer_folder, 400))
    labels = resample_nearest(*read_volume(folder / "aal_roi_atlas.nii.gz"), grid)
    networks = np.array([region.network for region in schaefer(schaefer_folder, 400)])
    for region in regions:
        overlap = Counter(networks[parcels[(labels == region.label) & (parcels > 0)].astype(int) - 1])
        parts = [part for part, starts in NOT_CORTEX.items() if region.name.startswith(starts)]
        region.network = parts[0] if parts else overlap.most_common(1)[0][0]
    return regions


def write(name: str, regions: list[Region]) -> None:
    rows = [(r.label, r.name, *(f"{x + 0:g}" for x in r.centre or ()), r.network) for r in regions]
    write_rows(TABLES / f"{name}.tsv", ["label", "name", "x", "y", "z", "network"], rows)


if __name__ == "__main__":
    aal_folder, schaefer_folder = map(Path, sys.argv[1:])
    write("aal", aal(aal_folder, schaefer_folder))
    for size in SCHAEFER_SIZES:
        write(f"schaefer{size}", schaefer(schaefer_folder, size))
