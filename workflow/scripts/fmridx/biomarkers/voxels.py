"""Where the selected volumes differ between the groups. The subjects that chose the volumes are among those
tested, so the maps describe and do not test."""

from typing import Any

import nibabel as nib
import numpy as np
import pandas as pd
from scipy.ndimage import map_coordinates

from fmridx.stats import LEVEL
from fmridx.stats.multiple import fdr
from fmridx.stats.ttest import t_statistic, two_sided_p


def t_maps(volumes: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """From (subject, volume, voxel) to (volume, voxel) maps of patients minus controls: whole, and thresholded."""
    t = np.array([t_statistic(volume, labels) for volume in volumes.transpose(1, 0, 2)])
    p = two_sided_p(t, np.count_nonzero(~np.isnan(volumes), axis=0) - 2)
    return {"t": t, "t_uncorrected": t * (p < LEVEL), "t_fdr": t * (fdr(p) < LEVEL)}


def region_shares(
    maps: dict[str, np.ndarray], volumes: list[int], mask: nib.Nifti1Image, atlases: dict[str, Any]
) -> pd.DataFrame:
    """For each volume and region, the share of the region's voxels in the mask that are significant.

    Each atlas is the path of a label image, and its (label, name) pairs.
    """
    voxels, rows = np.argwhere(np.asarray(mask.dataobj) > 0), []
    for atlas, (path, names) in atlases.items():
        image = nib.Nifti1Image.from_filename(path)
        in_atlas = nib.affines.apply_affine(np.linalg.inv(image.affine) @ mask.affine, voxels)
        labels = map_coordinates(np.squeeze(image.dataobj), in_atlas.T, order=0, mode="grid-constant")
        for label, name in names:
            inside = labels == label
            for row, volume in enumerate(volumes):
                significant = (maps[kind][row, inside] != 0 for kind in ("t_uncorrected", "t_fdr"))
                shares = [found.mean() if found.size else np.nan for found in significant]
                rows.append((volume, atlas, name, inside.sum(), *shares))
    return pd.DataFrame(rows, columns=["volume", "atlas", "region", "voxels", "share", "share_fdr"])
