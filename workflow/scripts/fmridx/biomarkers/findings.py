"""The two-step paper's findings, each judged by shuffling subjects: with its own t-tests, and with adjusted ones."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri
from scipy.stats import mannwhitneyu

from fmridx.biomarkers.consistency import FEATURES, INFLUENCES, Site, significant_signs
from fmridx.biomarkers.group_test import GroupTest, nuisance
from fmridx.stats import LEVEL
from fmridx.stats.multiple import permutation_p

ONE_TAIL = 2 * LEVEL  # the two-sided level at which each tail has the usual one
_BATCH = 100

# From (subject, column) values and a two-sided level, to the (labelling, column) signs that pass it; true labels first.
SignTest = Callable[[np.ndarray, float], csr_array]


class Judged(NamedTuple):
    """Each has its columns twice: by the paper's tests, and by `adjusted_` ones."""

    counts: pd.DataFrame  # feature, enhanced, reduced, shuffled_mean, shuffled_95th, p
    findings: pd.DataFrame  # finding, measured, p (one-sided)


def sign_tests(site: Site, covariates: list[str], shuffles: int, seed: int) -> dict[str, SignTest]:
    """The paper's test and the adjusted one, by the prefix of their columns."""
    adjusted = GroupTest(site.subjects, nuisance(site.subjects, covariates), shuffles, seed)
    labels = np.vstack([site.labels, site.labels[adjusted.rows]])

    def plain(X: np.ndarray, level: float) -> csr_array:
        batches = np.split(labels, range(_BATCH, len(labels), _BATCH))
        return csr_array(np.vstack([significant_signs(X, batch, level) for batch in batches]))

    return {"": plain, "adjusted_": lambda X, level: adjusted(X, -ndtri(level / 2)).signs}


def paper_findings(
    sites: Sequence[Site],
    tests: Sequence[dict[str, SignTest]],
    graph_measures: Sequence[dict[str, np.ndarray]],
    regions: pd.DataFrame,
    seed_region: str,
) -> Judged:
    """`tests` and `graph_measures` have an entry for each site."""
    counts, found = [], []
    for prefix in tests[0]:
        signs = consistent_signs(sites, [own[prefix] for own in tests])
        small_worldness = {
            site.name: own[prefix](
                np.hstack([values[f"{way}_small_worldness"][..., 0] for way in ("in", "out")]), ONE_TAIL
            )
            for site, own, values in zip(sites, tests, graph_measures, strict=True)
        }
        counts.append(_counts(signs).add_prefix(prefix))
        found.append(_findings(signs, small_worldness, regions, seed_region).add_prefix(prefix))
    return Judged(
        pd.concat(counts, axis=1).reset_index(names="feature"), pd.concat(found, axis=1).reset_index(names="finding")
    )


def consistent_signs(sites: Sequence[Site], tests: Sequence[SignTest]) -> dict[str, csr_array]:
    """For each feature, the (labelling, target * source) signs that every site's test gives."""
    signs = {}
    for feature in FEATURES:
        grids = [site.on_grid(feature) for site in sites]
        used = np.flatnonzero(np.logical_and.reduce([X.any(axis=0) for X in grids]))
        total = reduce(add, (test(X[:, used], LEVEL).astype(int) for test, X in zip(tests, grids, strict=True))).tocoo()
        shared = np.abs(total.data) == len(sites)
        places = total.row[shared], used[total.col[shared]]
        signs[feature] = csr_array((np.sign(total.data[shared]), places), (total.shape[0], grids[0].shape[1]))
    return signs


def _counts(signs: dict[str, csr_array]) -> pd.DataFrame:
    """How many of each feature are consistent, against shuffled labels. Indexed by feature."""
    rows = {}
    for feature, own in signs.items():
        enhanced, reduced = (own > 0).sum(axis=1), (own < 0).sum(axis=1)
        by_chance = (enhanced + reduced)[1:]
        rows[feature] = enhanced[0], reduced[0], by_chance.mean(), np.quantile(by_chance, 0.95), _p(enhanced + reduced)
    return pd.DataFrame.from_dict(rows, "index", columns=["enhanced", "reduced", "shuffled_mean", "shuffled_95th", "p"])


def _findings(
    signs: dict[str, csr_array], small_worldness: dict[str, csr_array], regions: pd.DataFrame, seed_region: str
) -> pd.DataFrame:
    """What is `measured` of each finding, and its one-sided `p`. Indexed by finding.

    `small_worldness` holds each site's (labelling, test) signs.
    """
    reduced, enhanced = (reduce(add, (sign * signs[feature] > 0 for feature in INFLUENCES)) for sign in (-1, 1))
    from_seed = np.tile(regions["name"].str.startswith(seed_region).to_numpy(int), len(regions))
    places = regions[list("xyz")].to_numpy(float)
    lengths = np.linalg.norm(places[:, None] - places, axis=-1).ravel()
    rows = {
        f"Influences from {seed_region} are reduced": _from_seed(reduced, enhanced, from_seed),
        "Reduced influences are longer than enhanced ones": _longer(reduced, enhanced, lengths),
        "Small-worldness is reduced": _less_small_world(small_worldness),
    }
    return pd.DataFrame.from_dict(rows, "index", columns=["measured", "p"])


def _from_seed(reduced: csr_array, enhanced: csr_array, from_seed: np.ndarray) -> tuple[str, float]:
    if not from_seed.any():
        return "no region has that name", np.nan
    fewer, more = reduced @ from_seed, enhanced @ from_seed
    counts = f"{fewer[0]} of {reduced[[0]].nnz} reduced and {more[0]} of {enhanced[[0]].nnz} enhanced"
    return f"{counts} influences start there", _p(fewer - more)


def _longer(reduced: csr_array, enhanced: csr_array, lengths: np.ndarray) -> tuple[str, float]:
    """Mann and Whitney's test, with the larger of its own p and that of shuffles.

    Its own takes edges to be independent, and they are not. But where shuffles leave next to no consistent edge,
    merely having some would beat them.
    """
    far, near = (
        [own[~np.isnan(own)] for own in np.split(lengths[edges.indices], edges.indptr[1:-1])]
        for edges in (reduced, enhanced)
    )
    if not len(far[0]) or not len(near[0]):
        return "too few consistent influences with coordinates to tell", np.nan

    def z(far: np.ndarray, near: np.ndarray) -> float:
        near, pairs = np.sort(near), len(far) * len(near)
        wins = np.sum(np.searchsorted(near, far, "left") + np.searchsorted(near, far, "right")) / 2
        return (wins - pairs / 2) / np.sqrt(max(pairs, 1) * (len(far) + len(near) + 1) / 12)

    medians = f"median {np.median(far[0]):.0f} mm reduced, {np.median(near[0]):.0f} mm enhanced"
    own = mannwhitneyu(far[0], near[0], alternative="greater").pvalue
    return medians, max(own, _p(np.array(list(map(z, far, near)))))


def _less_small_world(signs: dict[str, csr_array]) -> tuple[str, float]:
    lower = {site: (own < 0).sum(axis=1) for site, own in signs.items()}
    counts = "; ".join(f"{site}: {lower[site][0]} of {own.shape[1]}" for site, own in signs.items())
    return f"tests with p < 0.05, {counts}", _p(reduce(add, lower.values()))


def _p(statistics: np.ndarray) -> float:
    """Of the first, which the true labels gave."""
    return float(permutation_p(statistics[0], statistics[1:]))
