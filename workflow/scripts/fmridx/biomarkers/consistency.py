"""The two-step paper's features that differ between the groups in the same way at every site."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fmridx.features.sets import Regional, feature_set
from fmridx.stats import LEVEL
from fmridx.stats.ttest import t_statistic

INFLUENCES = ["causal_direct", "causal_2", "causal_3", "causal_total"]
CAUSAL = [*INFLUENCES, "noise_variance", "noise_spectrum"]
FEATURES = [*CAUSAL, "correlation"]
FEWEST = 3  # of each group at a site


class Site(NamedTuple):
    name: str
    subjects: pd.DataFrame
    data: Regional

    @property
    def labels(self) -> np.ndarray:
        return self.subjects["label"].to_numpy(int)

    def on_grid(self, feature: str) -> np.ndarray:
        """(subject, target * source), so that sites with different skeletons share their columns."""
        values, columns = feature_set(feature, self.data)
        regions = self.data.causal["influences"].shape[1]
        grid = np.zeros((len(values), regions * regions))
        grid[:, [target * regions + source for _, source, target in columns]] = values
        return grid


def split_sites(cohort: str, subjects: pd.DataFrame, data: Regional) -> list[Site]:
    """The cohort's sites that are large enough to test; failing any, the cohort as a whole."""
    labels, sites = subjects["label"].to_numpy(int), []
    rows_of = {f"{cohort}/{site}": rows for site, rows in subjects.groupby("site").indices.items()}
    tested = {name: rows for name, rows in rows_of.items() if np.bincount(labels[rows], minlength=2).min() >= FEWEST}
    for name, rows in (tested if tested and len(rows_of) > 1 else {cohort: np.arange(len(labels))}).items():
        part = Regional(data.scans.take(rows), {key: values[rows] for key, values in data.causal.items()})
        sites.append(Site(name, subjects.iloc[rows].reset_index(drop=True), part))
    return sites


def significant_signs(X: np.ndarray, labels: np.ndarray, level: float = LEVEL) -> np.ndarray:
    """1 where patients are higher at p < level, -1 where lower, else 0. Shapes are those of `t_statistic`."""
    t, present = t_statistic(X, labels), np.count_nonzero(~np.isnan(X), axis=0)
    critical = stdtrit(np.maximum(np.arange(len(X) + 1) - 2, 1), 1 - level / 2)[present]
    return (t > critical).astype(np.int8) - (t < -critical)


def shared_sign(signs: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """The sign that all sites (the first axis) have, else 0."""
    total = np.sum(signs, axis=0)
    return np.sign(total) * (np.abs(total) == len(signs))


def site_signs(sites: list[Site]) -> dict[str, np.ndarray]:
    """Each feature's significant signs, as (site, target, source)."""
    shape = (len(sites), *sites[0].data.causal["influences"].shape[1:])
    return {
        feature: np.reshape([significant_signs(site.on_grid(feature), site.labels) for site in sites], shape)
        for feature in FEATURES
    }


def consistent_edges(signs: dict[str, np.ndarray], regions: pd.DataFrame) -> pd.DataFrame:
    """One row for each consistent change of a causal feature. A noise feature joins a region to itself."""
    rows = []
    for feature in CAUSAL:
        shared = shared_sign(signs[feature])
        for target, source in np.argwhere(shared):
            rows.append(("enhanced" if shared[target, source] > 0 else "reduced", source, target, feature))
    table = pd.DataFrame(rows, columns=["change", "source", "target", "features"])
    table = table.groupby(["change", "source", "target"], as_index=False)["features"].agg(", ".join)
    source, target = (regions.iloc[table[end].to_numpy(int)] for end in ("source", "target"))
    distance = np.linalg.norm(source[list("xyz")].to_numpy(float) - target[list("xyz")].to_numpy(float), axis=1)
    return table.assign(source=source["name"].to_numpy(), target=target["name"].to_numpy(), distance_mm=distance)
