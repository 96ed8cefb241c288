"""The area under the ROC curve, over the pairs of a patient and a control who come from one site."""

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """From 0, along the last axis. Ties share their mean rank."""
    order, places = np.argsort(values, axis=-1), np.arange(values.shape[-1])
    ordered = np.take_along_axis(values, order, -1)
    first = np.where(np.diff(ordered, prepend=-np.inf) > 0, places, 0)
    last = np.where(np.diff(ordered, append=np.inf) > 0, places, len(places))
    shared = np.maximum.accumulate(first, -1) + np.minimum.accumulate(last[..., ::-1], -1)[..., ::-1]
    result = np.empty(values.shape)
    np.put_along_axis(result, order, shared / 2, -1)
    return result


def auc(scores: np.ndarray, labels: np.ndarray, sites: np.ndarray | None = None) -> np.ndarray:
    """Of (..., subject) scores and labels. Without `sites`, all pairs count. NaN if there is no pair."""
    right = pairs = np.zeros(np.broadcast_shapes(scores.shape, labels.shape)[:-1])
    for here in [slice(None)] if sites is None else [sites == site for site in np.unique(sites)]:
        patient = labels[..., here]
        patients = patient.sum(axis=-1)
        right = right + (ranks(scores[..., here]) * patient).sum(axis=-1) - patients * (patients - 1) / 2
        pairs = pairs + patients * (patient.shape[-1] - patients)
    return right / np.where(pairs > 0, pairs, np.nan)


def auc_contributions(scores: np.ndarray, labels: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """How far each subject moves the AUC (DeLong's components). Their sum of squares is its variance."""
    right, pairs = np.zeros((2, len(scores)))
    for site in np.unique(sites):
        for label, sign in ((1, 1), (0, -1)):
            own, others = (
                (sites == site) & (labels == label),
                np.sort(sign * scores[(sites == site) & (labels != label)]),
            )
            right[own] = sum(np.searchsorted(others, sign * scores[own], side) for side in ("left", "right")) / 2
            pairs[own] = len(others)
    total = max(pairs.sum(), 1)
    return 2 * (right - pairs * right.sum() / total) / total
