"""The two-step paper's features that differ between the groups in the same way at every site."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fmridx.features.sets import Regional, feature_set
from fmridx.stats import LEVEL
from fmridx.stats.shuffles import shuffled_labels
from fmridx.stats.ttest import t_statistic

INFLUENCES = ["causal_direct", "causal_2", "causal_3", "causal_total"]
CAUSAL = [*INFLUENCES, "noise_variance", "noise_spectrum"]
FEATURES = [*CAUSAL, "correlation"]
FEWEST = 3  # of each group at a site
_BATCH = 100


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


def significant_signs(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """1 where patients are higher at p < 0.05, -1 where lower, else 0. Shapes are those of `t_statistic`."""
    t, present = t_statistic(X, labels), np.count_nonzero(~np.isnan(X), axis=0)
    critical = stdtrit(np.maximum(np.arange(len(X) + 1) - 2, 1), 1 - LEVEL / 2)[present]
    return (t > critical).astype(np.int8) - (t < -critical)


def shared_sign(signs: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """The sign that all sites (the first axis) have, else 0."""
    total = np.sum(signs, axis=0)
    return np.sign(total) * (np.abs(total) == len(signs))


def site_signs(sites: list[Site], shuffles: int, seed: int) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    """Each feature's signs as (site, target, source), and how many are consistent, against shuffled labels."""
    shuffled = [shuffled_labels(site.subjects, shuffles, seed + number) for number, site in enumerate(sites)]
    regions = sites[0].data.causal["influences"].shape[1]
    signs, rows = {}, []
    for feature in FEATURES:
        grids = [site.on_grid(feature) for site in sites]
        observed = np.array([significant_signs(X, site.labels) for X, site in zip(grids, sites, strict=True)])
        signs[feature] = observed.reshape(len(sites), regions, regions)
        used = np.logical_and.reduce([X.any(axis=0) for X in grids])
        grids, by_chance = [X[:, used] for X in grids], []
        for start in range(0, shuffles, _BATCH):
            batch = [significant_signs(X, y[start : start + _BATCH]) for X, y in zip(grids, shuffled, strict=True)]
            by_chance += np.count_nonzero(shared_sign(batch), axis=1).tolist()
        enhanced, reduced = (int(np.sum(shared_sign(observed) == sign)) for sign in (1, -1))
        p = (1 + np.sum(np.array(by_chance) >= enhanced + reduced)) / (1 + shuffles)
        rows.append((feature, enhanced, reduced, np.mean(by_chance), np.quantile(by_chance, 0.95), p))
    return signs, pd.DataFrame(rows, columns=["feature", "enhanced", "reduced", "shuffled_mean", "shuffled_95th", "p"])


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
