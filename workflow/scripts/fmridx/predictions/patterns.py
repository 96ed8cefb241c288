"""What a model uses: its activation pattern (Haufe et al. 2014), and how well the folds agree on it.

A model's weights also serve to cancel noise. The pattern, each feature's correlation with the score, does not.
"""

from typing import Any

import numpy as np
import pandas as pd

STRONG = 0.05  # the share of a fold's features that count as its strongest
MOST_ROWS = 20_000


def pattern_table(patterns: list[np.ndarray], columns: list[tuple[str, Any, Any]]) -> pd.DataFrame:
    """The features by the size of their mean `pattern`. `stability` is the share of the folds in which a feature
    was among the strongest, with that sign."""
    if not patterns:
        return pd.DataFrame(columns=["feature", "source", "target", "pattern", "stability"])
    mean, place = np.mean(patterns, axis=0), -int(np.ceil(STRONG * len(columns)))
    stable = sum((own * np.sign(mean) >= np.partition(np.abs(own), place)[place]) & (own != 0) for own in patterns)
    rows = np.argsort(-np.abs(mean), kind="stable")[:MOST_ROWS]
    table = pd.DataFrame([columns[row] for row in rows], columns=["feature", "source", "target"], dtype=object)
    return table.assign(pattern=mean[rows], stability=np.asarray(stable)[rows] / len(patterns))
