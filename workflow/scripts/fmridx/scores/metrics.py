"""Metrics of a table of predictions, averaged over its repeats, with 95% intervals."""

import numpy as np
import pandas as pd

from fmridx.scores import intervals
from fmridx.stats.ranks import auc


def rates(scores: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    """A rate with no subject to count is NaN."""
    called, patient = scores > 0, labels == 1
    with np.errstate(invalid="ignore"):
        hits = np.sum(called & patient)
        sensitivity, specificity = hits / patient.sum(), np.sum(~called & ~patient) / np.sum(~patient)
        return {
            "accuracy": np.mean(called == patient),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "precision": hits / called.sum(),
            "auc": auc(scores, labels) if 0 < patient.sum() < len(labels) else np.nan,
        }


def summarise(predictions: pd.DataFrame, cross_validated: bool) -> dict[str, float]:
    """One row of the accuracy table. Subjects without a diagnosis are not counted."""
    predictions = predictions.dropna(subset="label")
    repeats = [rates(r["score"].to_numpy(), r["label"].to_numpy()) for _, r in predictions.groupby("repeat")]
    row = pd.DataFrame(repeats).mean().to_dict()
    subjects = predictions.drop_duplicates("subject")
    n, patients = len(subjects), int(subjects["label"].sum())
    controls, inflation = n - patients, intervals.inflation(subjects, cross_validated)

    bounds = {"accuracy": intervals.proportion(row["accuracy"], n / inflation)}
    if patients and controls:
        balanced_n = 4 / (1 / patients + 1 / controls)
        bounds["balanced_accuracy"] = intervals.proportion(row["balanced_accuracy"], balanced_n / inflation)
        bounds["auc"] = intervals.area(row["auc"], patients, controls, inflation)
    result: dict[str, float] = {"n": n, "patients": patients, "controls": controls}
    for name, value in row.items():
        result[name] = value
        if name in ("accuracy", "balanced_accuracy", "auc"):
            result[f"{name}_low"], result[f"{name}_high"] = bounds.get(name, (np.nan, np.nan))
    return result | {"chance": max(patients, controls) / n}


def roc(predictions: pd.DataFrame) -> pd.DataFrame:
    """The ROC curve, averaged over repeats at fixed false positive rates."""
    grid, curves = np.linspace(0, 1, 201), []
    for _, repeat in predictions.dropna(subset="label").groupby("repeat"):
        counts = pd.crosstab(-repeat["score"], repeat["label"]).reindex(columns=[0, 1], fill_value=0)
        false, true = np.vstack([[0, 0], counts.cumsum() / counts.sum()]).T
        curves.append(np.interp(grid, false, true))
    return pd.DataFrame({"false_positive_rate": np.r_[0, grid], "sensitivity": np.r_[0, np.mean(curves, axis=0)]})
