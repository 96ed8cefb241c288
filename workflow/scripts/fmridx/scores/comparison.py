"""The paired comparison of two analyses on the same subjects."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from fmridx.scores import intervals
from fmridx.stats.ranks import placements


def compare(predictions: pd.DataFrame, baseline: pd.DataFrame, cross_validated: bool) -> dict[str, float]:
    """The gain in AUC (by DeLong's method) and in balanced accuracy, each with its interval and p-value."""
    subjects = predictions.dropna(subset="label").drop_duplicates("subject").set_index("subject")
    by_group = (_credit(predictions) - _credit(baseline)).groupby(subjects["label"])
    gains = by_group.mean().mean()
    variances = (by_group.var() / by_group.count()).sum(skipna=False) * intervals.inflation(subjects, cross_validated)

    result = {}
    for name, weight in (("auc", 1), ("balanced_accuracy", 1 / 2)):
        gain, error = gains[name], weight * np.sqrt(variances[name])
        result[f"{name}_gain"] = gain
        result[f"{name}_gain_low"] = max(gain - intervals.Z * error, -1)
        result[f"{name}_gain_high"] = min(gain + intervals.Z * error, 1)
        result[f"{name}_gain_p"] = 2 * ndtr(-abs(gain) / max(error, 1e-12))
    return result


def _credit(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each subject's own contribution to each metric, averaged over repeats."""
    parts = []
    for _, repeat in predictions.dropna(subset="label").groupby("repeat"):
        scores, labels = repeat["score"].to_numpy(), repeat["label"].to_numpy()
        credit = {"auc": placements(scores, labels), "balanced_accuracy": (scores > 0) == (labels == 1)}
        parts.append(pd.DataFrame(credit, index=repeat["subject"], dtype=float))
    return pd.concat(parts).groupby("subject").mean()
