"""What a verdict allows for: the covariates, and how the scans were acquired, as terms of a linear model."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import fdtrc

from fmridx.stats.covariates import encode
from fmridx.stats.scaling import impute, standardise
from fmridx.stats.sites import centred, site_numbers

ACQUISITION = ["time_points", "tr", "runs", "scrubbed", "empty_regions"]
TITLES = {
    "group": "the diagnosis",
    "motion": "head motion",
    "time_points": "scan length",
    "tr": "repetition time",
    "runs": "the number of runs",
    "scrubbed": "scrubbed volumes",
    "empty_regions": "empty regions",
}
SUSPECT = 0.2  # the p below which a column may well go with the label
LEAST_KNOWN = 0.25  # the share of subjects who must have a covariate
COMMONEST = 5  # empty regions that get a term of their own


def title(name: str) -> str:
    return TITLES.get(name, name)


def terms(subjects: pd.DataFrame, name: str) -> np.ndarray:
    """(subject, term) for one column: itself and, if it is a number of many values, its square and its rank."""
    varied = "empty_labels" if name == "empty_regions" and "empty_labels" in subjects else name
    if varied not in subjects or subjects[varied].nunique(dropna=False) < 2 or _one_group_only(subjects, name):
        return np.zeros((len(subjects), 0))
    encoded = encode(subjects, [name])
    columns = [encoded.to_numpy()]
    if name in encoded and (values := encoded[name]).nunique() > 2:
        columns += [(columns[0] - np.nanmean(columns[0])) ** 2, values.rank()]
    columns.append(1.0 * np.isnan(columns[0]).any(axis=1))  # being unknown may mark a batch of scans
    if varied == "empty_labels":
        empty = subjects["empty_labels"].fillna("").astype(str).str.get_dummies(" ")
        columns.append(empty[empty.sum().nlargest(COMMONEST).index].to_numpy(float))
    return _varying(np.column_stack(columns))


def varying_columns(subjects: pd.DataFrame, covariates: Sequence[str]) -> dict[str, np.ndarray]:
    """The terms of each covariate and acquisition column that varies within some site."""
    found, sites = {name: terms(subjects, name) for name in [*covariates, *ACQUISITION]}, site_numbers(subjects)
    return {name: own for name, own in found.items() if name != "site" and basis(own, sites).shape[1]}


def too_little_known(subjects: pd.DataFrame, name: str) -> bool:
    """Whether so many lack a covariate that it cannot be said to be allowed for."""
    return _known(subjects, name).mean() < LEAST_KNOWN or _one_group_only(subjects, name)


def checkable(subjects: pd.DataFrame, covariates: Sequence[str]) -> np.ndarray:
    """(subject,) bool: those who have each covariate that may go with the label. The others cannot be adjusted."""
    kept = np.ones(len(subjects), bool)
    for name in covariates:
        known = _known(subjects, name)
        partly = not known.all() and (kept & known).mean() >= LEAST_KNOWN and not _one_group_only(subjects, name)
        if partly and label_dependence(subjects[known], name)[1] < SUSPECT:
            kept &= known
    return kept


def all_terms(subjects: pd.DataFrame, columns: dict[str, np.ndarray]) -> np.ndarray:
    """Every column's own terms and, while there are three subjects a term, products, slopes by site and bends."""
    sites, labels = site_numbers(subjects), subjects["label"].to_numpy(float)
    room = (len(sites) - sites.max() - 1) / 3
    if sum(own.shape[1] for own in columns.values()) > room:  # too many for all: keep those that can confound
        columns = {name: own for name, own in columns.items() if dependence(labels, own, subjects)[1] < SUSPECT}
    chosen = np.column_stack([np.zeros((len(subjects), 0)), *columns.values()])
    linear = [own[:, 0] for own in columns.values()]
    products = [first * second for first, second in combinations(linear, 2)]
    by_site = [values * (sites == site) for values in linear for site in range(1, sites.max() + 1)]
    bends = [
        [np.maximum(values - knot, 0) for values in linear for knot in np.quantile(values, shares)]
        for shares in ([0.5], [0.25, 0.75], [0.1, 0.375, 0.625, 0.9])
    ]
    for further in filter(None, [products, by_site, *bends]):
        if basis(larger := np.column_stack([chosen, *further]), sites).shape[1] <= room:
            chosen = larger
    return chosen


def basis(columns: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """An orthonormal basis of what (subject, term) columns hold within site."""
    within = centred(columns.T, sites).T
    within = within[:, np.linalg.norm(within, axis=0) > 1e-8]
    return orth(within, rcond=1e-8) if within.size else within


def beyond(values: np.ndarray, space: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """What is left of (..., subject) values once the sites and a basis are taken out."""
    values = centred(values, sites)
    return values - values @ space @ space.T


def dependence(
    values: np.ndarray, tested: np.ndarray, subjects: pd.DataFrame, given: np.ndarray | None = None
) -> tuple[float, float]:
    """The share of the values' variance within site that the terms explain, beyond any given, and its F-test's p.

    A family counts as one subject.
    """
    if not tested.size:
        return 0.0, np.nan
    sites, given = site_numbers(subjects), np.zeros((len(values), 0)) if given is None else given
    small, large = basis(given, sites), basis(np.column_stack([given, tested]), sites)
    before, after = ((beyond(values, space, sites) ** 2).sum() for space in (small, large))
    added, left = large.shape[1] - small.shape[1], subjects["family"].nunique() - large.shape[1] - sites.max() - 1
    if min(added, left) < 1 or before < 1e-12:
        return 0.0, np.nan
    share = float(np.clip(1 - after / before, 0, 1 - 1e-12))
    return share, float(fdtrc(added, left, share / added / ((1 - share) / left)))


def label_dependence(subjects: pd.DataFrame, name: str) -> tuple[float, float]:
    """How far the label goes with one column, within site. The participants table and the verdict both use this."""
    design = subjects.assign(site=0) if name == "site" else subjects
    return dependence(subjects["label"].to_numpy(float), terms(subjects, name), design)


def _known(subjects: pd.DataFrame, name: str) -> np.ndarray:
    return encode(subjects, [name]).notna().any(axis=1).to_numpy()


def _one_group_only(subjects: pd.DataFrame, name: str) -> bool:
    """A covariate that only one group was asked for, such as a symptom score, is no confound."""
    if name in ACQUISITION or (known := _known(subjects, name)).all():
        return False
    upper = (subjects["label"] > subjects["label"].mean()).to_numpy()
    return any(known[group].sum() < 0.1 * group.sum() for group in (upper, ~upper))


def _varying(columns: np.ndarray) -> np.ndarray:
    scaled = standardise(impute(columns.astype(float)))
    return scaled[:, scaled.any(axis=0)]
