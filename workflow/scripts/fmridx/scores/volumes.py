"""The numbers behind the LLE paper's tables."""

from typing import Any

import numpy as np
import pandas as pd

from fmridx.scores.intervals import wald_margin
from fmridx.scores.metrics import rates

METRICS = ["specificity", "sensitivity", "precision", "accuracy"]


def result_rows(scores: pd.Series, choice: dict[str, Any], subjects: pd.DataFrame) -> list[dict[str, Any]]:
    """One analysis's training and holdout rows, and chance's. Under cross-validation everyone trains."""
    split, honest = scores["protocol"] == "holdout", scores[[*METRICS, "accuracy_low", "accuracy_high"]].to_dict()
    training = subjects[subjects["partition"] == "train"] if split else subjects
    selection = {f"selection_{name}": choice["selection"][name] for name in METRICS}
    selection |= {f"{name}_margin": wald_margin(value, len(training)) for name, value in selection.items()}
    parts = {"training": (training, choice.get("nested", honest) | selection)}
    if split:
        parts["holdout"] = (subjects[subjects["partition"] == "holdout"], honest)

    rows = []
    for partition, (members, values) in parts.items():
        labels = members["label"].to_numpy()
        where = {"cohort": scores["cohort"], "partition": partition, "n": len(labels)}
        majority = rates(np.full(len(labels), labels.mean() - 0.5), labels)
        rows.append(where | {"features": "chance"} | majority)
        rows.append(where | {"features": scores["features"], "analysis": scores["analysis"]} | values)
    return rows


def dataset_row(subjects: pd.DataFrame, split: bool) -> dict[str, Any]:
    """Group sizes by partition, and ages."""
    partition = subjects["partition"] if split else pd.Series("train", subjects.index)
    row = {
        f"{part}_{group}": int(((partition == part) & (subjects["label"] == label)).sum())
        for part in ("train", "holdout")
        for label, group in enumerate(("controls", "patients"))
    }
    ages = subjects.reindex(columns=["age"]).loc[partition != "unused", "age"]
    return row | ages.agg(["min", "mean", "max"]).add_prefix("age_").to_dict()
