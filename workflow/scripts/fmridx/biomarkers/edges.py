"""The table of edges: each one's group test, with and without adjustment, and what may be concluded from it."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from fmridx.biomarkers.group_test import Comparison, GroupTests
from fmridx.biomarkers.networks import COMPONENT_Z
from fmridx.features.sets import Features
from fmridx.stats import LEVEL

STABLE = 0.9  # the share of half splits that must agree on a direction
MANY = 6  # findings that, if they all go one way, may have one cause
_TEST = ["effect_size", "t", "p", "p_fdr", "p_permutation"]
EDGE_COLUMNS = [
    *("feature", "source", "target", "control_mean", "patient_mean"),
    *(prefix + name for prefix in ("", "unadjusted_") for name in _TEST),
    *("direction_agreement", "stable_direction", "selection_rate", "direction_p", "pair_p_fdr", "finding", "component"),
]


def correlation_tests(features: Features, tests: GroupTests) -> Comparison:
    """One row a pair of regions. The signs are those that the network-based statistic joins."""
    table, signs = tests(features.values, COMPONENT_Z)
    table = pd.concat([pd.DataFrame(features.columns, columns=["feature", "source", "target"]), table], axis=1)
    return Comparison(table.assign(finding=np.where(table["p_fdr"] < LEVEL, "pair", "")), signs)


def influence_tests(stored: Mapping[str, np.ndarray], tests: GroupTests) -> pd.DataFrame:
    """One row an influence, from the fields of the one-step `Estimates` and of their `Directions`.

    A `finding` is an `influence` if its direction is stable too, and otherwise only a `pair`. Where both
    directions are tested, their sum may differ clearly when neither does.
    """
    estimates, ends = stored["values"], {"source": stored["sources"], "target": stored["targets"]}
    # The estimates of neighbouring edges are negatively correlated, for which the usual FDR does not allow.
    table = tests(estimates, dependent=True).table.assign(feature="causal_direct", **ends)
    pairs = np.unique(np.sort(table[["source", "target"]], axis=1), axis=0, return_inverse=True)[1]
    sums = np.zeros((len(estimates), pairs.max(initial=-1) + 1))
    np.add.at(sums.T, pairs, estimates.T)
    table = table.assign(
        direction_agreement=stored["agreement"],
        direction_p=stored["direction_p"],
        stable_direction=(stored["direction_p"] <= LEVEL) & (stored["agreement"] >= STABLE),
        pair_p_fdr=tests.adjusted(sums, dependent=True).table["p_fdr"].to_numpy()[pairs],
    )
    differs, clearer = table["p_fdr"] < LEVEL, table["p"] == table["p"].groupby(pairs).transform("min")
    finding = np.select(
        [differs & table["stable_direction"], differs | (clearer & (table["pair_p_fdr"] < LEVEL))],
        ["influence", "pair"],
        "",
    )
    _warn_if_all_weaker(table[differs])
    return table.assign(finding=finding)


def _warn_if_all_weaker(found: pd.DataFrame) -> None:
    """Measurement noise, which the model lacks, draws every estimate toward 0."""
    weaker = found["patient_mean"].abs() < found["control_mean"].abs()
    if len(found) >= MANY and not 0.1 < weaker.mean() < 0.9:
        warnings.warn(
            f"Nearly all of the {len(found)} influences that differ are weaker in one group. Noisier scans in that "
            "group would do the same: compare their quality before reading these as changed influences.",
            stacklevel=3,
        )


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
