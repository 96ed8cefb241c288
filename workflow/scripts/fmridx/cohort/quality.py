"""Quality control: which regions are covered, and how far edges follow motion."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fmridx.series import correlation_matrix
from fmridx.stats import LEVEL

FEWEST = 4  # subjects with known motion, for a correlation with it


def region_coverage(series: list[np.ndarray], regions: pd.DataFrame) -> pd.DataFrame:
    """Each region's label and name, the subjects in whom it is `empty`, and the share `covered`."""
    empty = np.sum([np.isnan(x).all(axis=0) for x in series], axis=0)
    return regions[["label", "name"]].assign(empty=empty, covered=1 - empty / len(series))


def motion_dependence(series: list[np.ndarray], motion: Any) -> dict[str, Any]:
    """QC-FC: each edge's correlation, over subjects, between its Pearson r and the (subject,) mean motion.

    Returns `subjects`, `median_abs_r`, `share_significant` (p < 0.05) and `r`, a list over the upper
    triangle's edges that could be tested. Where none could, the two summaries are NaN.
    """
    motion = np.asarray(motion, float)
    known = np.flatnonzero(np.isfinite(motion))
    upper = np.triu_indices(series[0].shape[1], 1)
    n, sx, sy, sxx, syy, sxy = sums = np.zeros((6, len(upper[0])))
    for i in known:
        edges = correlation_matrix(series[i])[upper]
        present = np.isfinite(edges)
        x, y = np.nan_to_num(edges), (motion[i] - motion[known[0]]) * present
        sums += [present, x, y, x * x, y * y, x * y]
    spread = (n * sxx - sx**2) * (n * syy - sy**2)
    tested = (n >= FEWEST) & (spread > 0)
    r = np.clip((n * sxy - sx * sy)[tested] / np.sqrt(spread[tested]), -1, 1)
    half = n[tested] / 2 - 1
    p = 2 * stats.beta.sf((np.abs(r) + 1) / 2, half, half)  # the exact null distribution of r
    return {
        "subjects": len(known),
        "median_abs_r": float(np.median(np.abs(r))) if r.size else np.nan,
        "share_significant": float(np.mean(p < LEVEL)) if r.size else np.nan,
        "r": r.tolist(),
    }
