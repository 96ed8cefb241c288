"""Group tests on every edge, with and without adjustment for site and covariates."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fmridx.features.sets import Features
from fmridx.stats.covariates import encode
from fmridx.stats.multiple import fdr
from fmridx.stats.scaling import impute
from fmridx.stats.shuffles import shuffled_rows
from fmridx.stats.ttest import partial_t, t_statistic, two_sided_p

STABLE = 0.9  # the share of half splits that must agree on a direction
_BATCH = 250


def edge_tests(
    features: Features, subjects: pd.DataFrame, covariates: list[str], shuffles: int, seed: int
) -> pd.DataFrame:
    """One row an edge. Effects are patients minus controls; corrections run over this feature set's edges."""
    X, labels = features.values, subjects["label"].to_numpy()
    nuisance, rows = encode(subjects, [*covariates, "site"]), shuffled_rows(subjects, shuffles, seed)
    nuisance = impute(nuisance.to_numpy())
    design = np.column_stack([np.ones(len(X)), nuisance])
    # Shuffling the part of the label that the covariates leave keeps their link with the edges intact.
    unexplained = labels - design @ np.linalg.lstsq(design, labels, rcond=1e-10)[0]

    table = pd.DataFrame(features.columns, columns=["feature", "source", "target"])
    present = ~np.isnan(X)
    patients, controls = labels @ present, (1 - labels) @ present
    with np.errstate(divide="ignore", invalid="ignore"):
        table["control_mean"] = np.nansum(X[labels == 0], axis=0) / controls
        table["patient_mean"] = np.nansum(X[labels == 1], axis=0) / patients
        t, freedom = partial_t(X, labels, nuisance)
        null = _largest(lambda batch: partial_t(X, batch, nuisance)[0], unexplained[rows])
        adjusted = _columns(t, freedom, 1 / np.linalg.norm(unexplained), null)
        null = _largest(lambda batch: t_statistic(X, batch), labels[rows])
        plain = _columns(t_statistic(X, labels), patients + controls - 2, np.sqrt(1 / patients + 1 / controls), null)
    return pd.concat([table, adjusted, plain.add_prefix("unadjusted_")], axis=1)


def with_directions(table: pd.DataFrame, agreement: np.ndarray, influences: np.ndarray) -> pd.DataFrame:
    """An arrow is stable if it is its pair's stronger direction, and independent halves agree on that."""
    strength, edge = np.abs(influences.mean(axis=0)), (table["target"], table["source"])
    stable = (agreement >= STABLE) & (strength > strength.T)
    return table.assign(direction_agreement=agreement[edge], stable_direction=stable[edge])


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


def _largest(statistic: Callable[[np.ndarray], np.ndarray], labellings: np.ndarray) -> np.ndarray:
    batches = np.split(labellings, range(_BATCH, len(labellings), _BATCH))
    return np.sort(np.concatenate([np.abs(statistic(batch)).max(axis=1, initial=0) for batch in batches]))


def _columns(t: np.ndarray, freedom: np.ndarray | int, to_effect: np.ndarray, null: np.ndarray) -> pd.DataFrame:
    """Cohen's d, and p-values: plain, FDR, and family-wise by the largest |t| under shuffling."""
    p, as_large = two_sided_p(t, freedom), len(null) - np.searchsorted(null, np.abs(t) - 1e-9)
    columns = {"effect_size": t * to_effect, "t": t, "p": p, "p_fdr": fdr(p)}
    return pd.DataFrame(columns | {"p_permutation": (1 + as_large) / (1 + len(null))})
