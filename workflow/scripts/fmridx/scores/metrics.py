"""Metrics of held-out scores, averaged over their repeats, with 95% intervals."""

import numpy as np
import pandas as pd

from fmridx.scores import intervals
from fmridx.scores.intervals import Spread, design_effect
from fmridx.scores.scored import Scored
from fmridx.stats.ranks import auc
from fmridx.stats.sites import centred


def rates(scores: np.ndarray, labels: np.ndarray, sites: np.ndarray | None = None) -> dict[str, float]:
    """A rate with no subject to count is NaN. The balanced accuracy and the AUC compare within site."""
    called, patient = scores > 0, labels == 1
    with np.errstate(invalid="ignore"):
        hits = np.sum(called & patient)
        return {
            "accuracy": np.mean(called == patient),
            "balanced_accuracy": float(auc(called.astype(float), labels, sites)),  # the AUC of the decisions
            "sensitivity": hits / patient.sum(),
            "specificity": np.sum(~called & ~patient) / np.sum(~patient),
            "precision": hits / called.sum(),
            "auc": float(auc(scores, labels, sites)),
            "pooled_auc": float(auc(scores, labels)),
        }


def summarise(predictions: pd.DataFrame, numeric: bool, cross_validated: bool) -> dict[str, float]:
    """One row of the accuracy or regression table. Subjects without a label are not counted."""
    scored = Scored.of(predictions, numeric, cross_validated)
    row: dict[str, float] = {"n": len(scored.labels), "repeats": len(scored.scores)}
    if scored.comparable:
        each = pd.Series(scored.statistic(scored.scores, scored.labels))
        row |= bounded(scored.metric, scored.value, Spread(scored).interval()) | {f"{scored.metric}_sd": each.std()}
    if not numeric:
        return _diagnoses(scored) | row
    predicted = Scored.of(predictions.assign(score=predictions["predicted"])).scores
    return _errors(scored, predicted) | row if scored.comparable else row


def bounded(name: str, value: float, interval: tuple[float, float]) -> dict[str, float]:
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}


def _diagnoses(scored: Scored) -> dict[str, float]:
    labels, sites, called = scored.labels, scored.sites, scored.scores > 0
    repeats = pd.DataFrame([rates(scores, labels, sites) for scores in scored.scores])
    row, n, patients = repeats.mean().to_dict(), len(labels), int(labels.sum())
    inflation = float(Spread(scored).inflation(scored.value)) if scored.comparable else 1.0
    for name, among in {"accuracy": labels >= 0, "sensitivity": labels == 1, "specificity": labels == 0}.items():
        if among.any():
            design = design_effect(scored, ((called == labels) - row[name]) * among)
            row |= bounded(name, row[name], intervals.proportion(row[name], among.sum() / design / inflation))
    if scored.comparable:
        sizes, pairs = np.bincount(sites), np.bincount(sites, labels) * np.bincount(sites, 1 - labels)
        trials = 4 * pairs.sum() ** 2 / (pairs @ sizes) / design_effect(scored, scored.contributions(1.0 * called))
        balanced = row["balanced_accuracy"]
        row |= bounded("balanced_accuracy", balanced, intervals.proportion(balanced, trials / inflation))
    sizes_by_group = {"patients": patients, "controls": n - patients, "chance": max(patients, n - patients) / n}
    return row | sizes_by_group | {"accuracy_sd": repeats["accuracy"].std()}


def _errors(scored: Scored, predicted: np.ndarray) -> dict[str, float]:
    """R² and the mean absolute error, against guessing each site's mean. Offsets between sites are not errors."""
    errors, deviations = predicted - scored.labels, centred(scored.labels, scored.sites)
    errors = centred(errors, scored.sites) + errors.mean(axis=1, keepdims=True)
    unexplained, mae, n = (errors**2).mean() / (deviations**2).mean(), np.abs(errors).mean(), len(deviations)
    inflation, least = (float(Spread(scored).inflation(r)) for r in (scored.value, 1))
    relative = errors**2 / max((errors**2).mean(), 1e-300) - deviations**2 / (deviations**2).mean()
    factor = np.exp(intervals.Z * np.sqrt(scored.variance_of(relative / n) * inflation))
    margin = np.exp(intervals.Z * np.sqrt(scored.variance_of((np.abs(errors) / (mae or 1) - 1) / n) * least))
    r2 = bounded("r2", 1 - unexplained, (1 - unexplained * factor, 1 - unexplained / factor))
    return r2 | bounded("mae", mae, (mae / margin, mae * margin)) | {"chance_mae": np.abs(deviations).mean()}


def roc(scored: Scored) -> pd.DataFrame:
    """The ROC curve at fixed false positive rates, averaged over repeats, and over sites by their pairs."""
    grid, curves, pairs = np.linspace(0, 1, 201), [], []
    for here in (scored.sites == site for site in np.unique(scored.sites)):
        labels = scored.labels[here]
        for scores in scored.scores[:, here] if labels.min() < labels.max() else []:
            steps = np.unique(-scores, return_inverse=True)[1]
            false, true = (np.r_[0, np.bincount(steps, group).cumsum() / group.sum()] for group in (1 - labels, labels))
            curves.append(np.interp(grid, false, true))
            pairs.append(labels.sum() * (1 - labels).sum())
    sensitivity = np.average(curves, axis=0, weights=pairs)
    return pd.DataFrame({"false_positive_rate": np.r_[0, grid], "sensitivity": np.r_[0, sensitivity]})
