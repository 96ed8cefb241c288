"""Whether a cohort's series have time along their rows, judged on all the files that do not say.

One file cannot tell, since neighbouring regions correlate just as neighbouring volumes do. But every brain has
the same pattern of closely and loosely coupled neighbours, while one moment of a scan is like any other.
"""

from typing import NamedTuple

import numpy as np

SHARED = 0.2  # the lead in agreement between subjects that marks the regions' axis; real cohorts have 0.5 to 0.7
SMOOTH = 0.25  # the least correlation of successive volumes that counts as BOLD's smoothness
SMOOTHER = 0.1
LONG_SCAN = 60  # volumes


class Neighbours(NamedTuple):
    """The correlation of each row of a file with the next, and likewise of each column."""

    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Neighbours":
        x = np.nan_to_num(values - values.mean(axis=0))
        x -= x.mean(axis=1, keepdims=True)
        return cls(_with_next(x), _with_next(x.T))


def _with_next(x: np.ndarray) -> np.ndarray:
    x = x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), np.finfo(float).tiny)
    return (x[1:] * x[:-1]).sum(axis=1)


def transposition(files: list[Neighbours]) -> str | None:
    """The sign that these files have one row a region, or None if there is none."""
    rows, columns = [file.rows for file in files], [file.columns for file in files]
    heights, widths = ({len(one) + 1 for one in axis} for axis in (rows, columns))
    lead = _agreement(rows) - _agreement(columns)
    if abs(lead) > SHARED:
        return "the subjects share a pattern of coupling between rows, as they do between regions" if lead > 0 else None
    along, down = (np.mean([one.mean() for one in axis]) for axis in (columns, rows))
    if len(heights) == 1 < len(widths) and (len(widths) > 2 or along > max(SMOOTH, down)):
        return "the files agree in their number of rows, and not of columns"
    # A few coupled regions over many volumes are smooth along their rows too.
    could_be_time = max(widths) >= min(LONG_SCAN, max(heights) / 2) and (len(heights) == 1 or len(widths) > 1)
    if could_be_time and along > max(SMOOTH, down + SMOOTHER):
        return "they are smoother along their rows than down their columns"
    return None


def _agreement(profiles: list[np.ndarray]) -> float:
    """The mean rank correlation between the subjects' profiles, or 0 if it is within chance."""
    count, length = len(profiles), min(map(len, profiles))
    if count < 2 or length < 3:
        return 0.0
    ranks = np.array([profile[:length] for profile in profiles]).argsort(axis=1).argsort(axis=1)
    mean_ranks = (ranks.mean(axis=0) - ranks.mean()) / ranks.std()
    agreement = (count * np.mean(mean_ranks**2) - 1) / (count - 1)  # from Kendall's W
    chance = np.sqrt(2 / (count * (count - 1) * (length - 1)))
    return float(agreement) if agreement > 4 * chance else 0.0
