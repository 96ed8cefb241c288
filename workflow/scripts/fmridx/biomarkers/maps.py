"""A group test on every voxel, as maps and as a list of places."""

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from scipy import ndimage

from fmridx.stats import LEVEL


def corrected_maps(tests: pd.DataFrame) -> dict[str, np.ndarray]:
    """From a row for each voxel: t, the t of those that pass the family-wise test, and -log10 of its p."""
    t, p = tests["t"].to_numpy(), tests["p_permutation"].to_numpy()
    return {"t": t, "t_corrected": np.where(p <= LEVEL, t, 0), "log_p": np.log10(1 / p)}


def clusters(tests: pd.DataFrame, mask: np.ndarray, affine: np.ndarray) -> pd.DataFrame:
    """Touching voxels that each pass the family-wise test the same way, with their peak in mm. Largest first."""
    table = tests.assign(**dict(zip("xyz", apply_affine(affine, np.argwhere(mask)).T, strict=True)))
    signs, rows = np.zeros(mask.shape), []
    signs[mask] = np.sign(corrected_maps(tests)["t_corrected"])
    for sign, change in ((1, "enhanced"), (-1, "reduced")):
        numbers = ndimage.label(signs == sign, np.ones((3, 3, 3)))[0][mask]
        for _, voxels in table[numbers > 0].groupby(numbers[numbers > 0]):
            rows.append({"change": change, "voxels": len(voxels), **voxels.loc[voxels["p"].idxmin()]})
    columns = ["change", "voxels", "x", "y", "z", "effect_size", "t", "p_permutation"]
    return pd.DataFrame(rows, columns=columns).sort_values("voxels", ascending=False, kind="stable")
