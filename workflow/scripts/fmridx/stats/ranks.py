"""The area under the ROC curve, which both tuning and scoring use."""

import numpy as np


def placements(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each subject, the share of the other group that it is ranked rightly against; a tie counts half."""
    result = np.empty(len(scores))
    for label, sign in ((1, 1), (0, -1)):
        own, others = sign * scores[labels == label], np.sort(sign * scores[labels != label])
        beaten = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
        result[labels == label] = beaten / (2 * len(others))
    return result


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    return placements(scores, labels)[labels == 1].mean()
