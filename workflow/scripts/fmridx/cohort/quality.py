"""Quality control: who the participants are, which regions are covered, and how far edges follow motion."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fmridx.series import correlation_matrix
from fmridx.stats import LEVEL

COLUMNS = ["variable", "patients", "controls", "test", "p", "missing"]
FEWEST = 4  # subjects with known motion, for a correlation with it


def participants_table(subjects: pd.DataFrame, covariates: list[str]) -> pd.DataFrame:
    """Each covariate by group, with a test of the difference. `p` is NaN where there can be none."""
    patients, controls = subjects[subjects["label"] == 1], subjects[subjects["label"] == 0]
    rows = [["n", str(len(patients)), str(len(controls)), "", np.nan, str(subjects["label"].isna().sum())]]
    for name in dict.fromkeys([*covariates, *["site"] * (subjects["site"].nunique() > 1)]):
        if name not in subjects or (missing := _missing(subjects[name])).all():
            continue
        groups = [group[name][~_missing(group[name])] for group in (patients, controls)]
        describe = _numbers if pd.api.types.is_numeric_dtype(subjects[name]) else _categories
        rows.append([name, *describe(*groups), str(missing.sum())])
    return pd.DataFrame(rows, columns=COLUMNS)


def _missing(column: pd.Series) -> pd.Series:
    return column.isna() | (column == "")


def _numbers(*groups: pd.Series) -> list[Any]:
    texts = [f"{g.mean():.3g} ± {g.std():.2g}" if len(g) > 1 else "".join(f"{x:.3g}" for x in g) for g in groups]
    if min(map(len, groups)) < 2 or max(group.nunique() for group in groups) < 2:
        return [*texts, "", np.nan]
    moments = [moment for group in groups for moment in (group.mean(), group.std(), len(group))]
    return [*texts, "Welch's t", float(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue)]


def _categories(*groups: pd.Series) -> list[Any]:
    levels = sorted({level for group in groups for level in group})
    counts = np.array([[(group == level).sum() for level in levels] for group in groups])
    texts = [", ".join(f"{level}: {n}" for level, n in zip(levels, row, strict=True)) for row in counts]
    if len(levels) < 2 or not counts.sum(axis=1).all():
        return [*texts, "", np.nan]
    if len(levels) == 2:
        return [*texts, "Fisher's exact", float(stats.fisher_exact(counts).pvalue)]
    return [*texts, "chi-squared", float(stats.chi2_contingency(counts).pvalue)]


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
