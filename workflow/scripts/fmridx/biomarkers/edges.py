"""The table of edges: each one's group test, with and without adjustment, and what may be concluded from it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fmridx.biomarkers.group_test import Comparison, GroupTests
from fmridx.biomarkers.networks import COMPONENT_Z
from fmridx.biomarkers.rivals import beyond, noise_parts
from fmridx.features.sets import Features
from fmridx.stats import LEVEL

STABLE = 0.9  # the share of half splits that must agree on a direction
MOST_DEPENDENCE, DEPENDENCE_PER_INFLUENCE = 0.15, 0.4  # an arrow needs less, outright and for the influence's size
COUPLING_T = 2.5  # a change in how an edge's two noises depend on each other is chance below this
_TEST = ["effect_size", "t", "p", "p_fdr", "p_permutation"]
EDGE_COLUMNS = [
    *("feature", "source", "target", "control_mean", "patient_mean"),
    *(prefix + name for prefix in ("", "unadjusted_") for name in _TEST),
    *("direction_agreement", "stable_direction", "selection_rate", "direction_p", "noise_dependence"),
    *("pair_p_fdr", "finding", "component"),
]


def correlation_tests(features: Features, tests: GroupTests) -> Comparison:
    """One row a pair of regions. The signs are those that the network-based statistic joins."""
    table, signs = tests(features.values, COMPONENT_Z)
    table = pd.concat([pd.DataFrame(features.columns, columns=["feature", "source", "target"]), table], axis=1)
    return Comparison(table.assign(finding=np.where(table["p_fdr"] < LEVEL, "pair", "")), signs)


def influence_tests(stored: Mapping[str, np.ndarray], tests: GroupTests) -> pd.DataFrame:
    """One row an influence, from the fields of the one-step `Estimates` and of their `Directions`.

    The adjusted test allows for noises in which the groups differ. A `finding` is an `influence` if its direction is
    stable too, and otherwise only a `pair`. Where both directions are tested, their sum may differ when neither does.
    """
    estimates, ends = stored["values"], {"source": stored["sources"], "target": stored["targets"]}
    parts = noise_parts(stored, tests.adjusted)
    # The estimates of neighbouring edges are negatively correlated, for which the usual FDR does not allow.
    table = tests(estimates, dependent=True, allowed=beyond(estimates, parts, tests.adjusted)).table
    table = table.assign(feature="causal_direct", **ends)
    pairs = np.unique(np.sort(table[["source", "target"]], axis=1), axis=0, return_inverse=True)[1]
    members = csr_array((np.ones(len(pairs)), (np.arange(len(pairs)), pairs)), (len(pairs), pairs.max(initial=-1) + 1))
    sums = beyond(estimates @ members, parts @ members, tests.adjusted)
    size = table[["control_mean", "patient_mean"]].abs().max(axis=1)
    limit = np.minimum(MOST_DEPENDENCE, DEPENDENCE_PER_INFLUENCE * size)
    table = table.assign(
        direction_agreement=stored["agreement"],
        direction_p=stored["direction_p"],
        noise_dependence=stored["dependence"],
        stable_direction=(stored["direction_p"] <= LEVEL)
        & (stored["agreement"] >= STABLE)
        & (stored["dependence"] < limit),
        pair_p_fdr=tests.adjusted(sums, dependent=True).table["p_fdr"].to_numpy()[pairs],
    )
    differs, clearer = table["p_fdr"] < LEVEL, table["p"] == table["p"].groupby(pairs).transform("min")
    # A hidden cause that is stronger in one group changes its noises' dependence about as clearly as the edge.
    couplings = tests.adjusted.t(stored["couplings"].reshape(len(estimates), -1)).reshape(-1, 4)
    hidden = np.abs(couplings).max(axis=1) > np.maximum(COUPLING_T, table["t"].abs() / 2)
    finding = np.select(
        [differs & table["stable_direction"] & ~hidden, differs | (clearer & (table["pair_p_fdr"] < LEVEL))],
        ["influence", "pair"],
        "",
    )
    return table.assign(finding=finding)


def with_selection_rates(table: pd.DataFrame, runs: list[tuple[list[str], pd.DataFrame, pd.DataFrame]]) -> pd.DataFrame:
    """The share of folds that chose each edge, of those in which it was on offer.

    Each run is the features that it offered, its selections and its predictions.
    """
    keys = ["feature", "source", "target"]
    edges, (chosen, offered) = pd.MultiIndex.from_frame(table[keys]), np.zeros((2, len(table)))
    for features, selections, predictions in runs:
        chosen += selections.value_counts(keys).reindex(edges, fill_value=0).to_numpy()
        offered += (
            table["feature"].isin([*features, *["causal_direct"] * ("causal" in features)]).to_numpy()
            * predictions.groupby(["repeat", "fold"]).ngroups
        )
    return table.assign(selection_rate=chosen / np.where(offered, offered, np.nan))
