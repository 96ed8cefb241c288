"""How a model would serve in use: whether its probabilities hold, and how it does in parts of the cohort."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from fmridx.scores import intervals

BINS = 10


def probability_scores(predictions: pd.DataFrame, prevalence: float | None) -> dict[str, float]:
    """The Brier score, calibration slope, confusion matrix and predictive values, at a prevalence.

    By default that is the scored subjects' own. Counts are means over the repeats.
    """
    known, weights, share = _weighed(predictions, prevalence)
    labels, probabilities, called = known["label"].to_numpy(float), known["probability"].to_numpy(), known["score"] > 0
    cells = {
        "true_positives": called & (labels == 1),
        "false_negatives": ~called & (labels == 1),
        "false_positives": called & (labels == 0),
        "true_negatives": ~called & (labels == 0),
    }
    with np.errstate(invalid="ignore"):
        ppv, npv = (
            weights @ cells[f"true_{kind}"] / (weights @ (called == side))
            for kind, side in (("positives", 1), ("negatives", 0))
        )
    return {
        "prevalence": share,
        "brier": np.average((probabilities - labels) ** 2, weights=weights),
        "prevalence_brier": share * (1 - share),
        "calibration_slope": _slope(logit(probabilities.clip(1e-6, 1 - 1e-6)), labels, weights),
        "ppv": ppv,
        "npv": npv,
    } | {name: cell.sum() / known["repeat"].nunique() for name, cell in cells.items()}


def calibration_curve(predictions: pd.DataFrame, prevalence: float | None) -> pd.DataFrame:
    """In bins of equal size, the mean probability and the share of patients, with its 95% interval."""
    known, weights, _ = _weighed(predictions, prevalence)
    repeats, rows = known["repeat"].nunique(), []
    bins = int(np.clip(len(known) / repeats // 15, 2, BINS))
    for members in np.array_split(np.argsort(known["probability"].to_numpy(), kind="stable"), bins):
        own = weights[members]
        expected, observed = (np.average(known[name].iloc[members], weights=own) for name in ("probability", "label"))
        rows.append(
            (
                expected,
                observed,
                *intervals.proportion(observed, own.sum() ** 2 / (own @ own) / repeats),
                len(own) / repeats,
            )
        )
    return pd.DataFrame(rows, columns=["probability", "observed", "observed_low", "observed_high", "n"])


def subgroups(subjects: pd.DataFrame) -> Iterator[tuple[str, str, pd.Series]]:
    """The column, the subgroup's name and its subjects, for each sex and each third by age."""
    columns = subjects.reindex(columns=["sex", "age"]).replace("", np.nan)
    for sex, members in subjects.groupby(columns["sex"]) if columns["sex"].nunique() > 1 else []:
        yield "sex", str(sex), members["subject"]
    if columns["age"].nunique() > 3:
        for _, members in subjects.groupby(pd.qcut(columns["age"], 3, duplicates="drop"), observed=True):
            yield "age", f"{members['age'].min():.3g} to {members['age'].max():.3g}", members["subject"]


def _weighed(predictions: pd.DataFrame, prevalence: float | None) -> tuple[pd.DataFrame, np.ndarray, float]:
    """The rows with a diagnosis, and weights that give them the prevalence."""
    known = predictions.dropna(subset="label")
    own = float(known["label"].mean())
    share = prevalence or own
    return known, np.where(known["label"] == 1, share / own, (1 - share) / (1 - own)), share


def _slope(log_odds: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """Of a logistic regression of the label on the log odds. NaN if they hardly vary, or part the groups wholly."""
    if log_odds.std() < 0.1:
        return np.nan
    design, fitted = np.column_stack([log_odds, np.ones(len(labels))]), np.zeros(2)
    for _ in range(25):
        p = expit(design @ fitted)
        curvature = design.T * weights * p * (1 - p) @ design + 1e-9 * np.eye(2)
        fitted += (step := np.linalg.solve(curvature, design.T @ (weights * (labels - p))))
    return float(fitted[0]) if np.abs(step).max() < 1e-6 else np.nan
