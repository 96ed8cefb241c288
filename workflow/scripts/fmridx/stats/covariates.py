"""Columns of the subject table as numbers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def encode(subjects: pd.DataFrame, names: Sequence[str], like: list[str] | None = None) -> pd.DataFrame:
    """Numeric columns as they are, and an indicator `name=level` for each level of the others. Missing stays NaN.

    A column that the table lacks, or that is empty, is left out. With `like`, the result has exactly those columns.
    """
    columns = {}
    for name in names:
        if name not in subjects:
            continue
        values = subjects[name].mask(subjects[name] == "")
        numbers = pd.to_numeric(values, errors="coerce")
        if name in like if like is not None else name != "site" and 0 < numbers.count() == values.count():
            columns[name] = numbers
            continue
        indicators = like or [f"{name}={level}" for level in sorted(values.dropna().unique(), key=str)]
        own = np.array([f"{name}={level}" for level in values])
        columns |= {i: np.where(values.isna(), np.nan, own == i) for i in indicators if i.startswith(f"{name}=")}
    return pd.DataFrame(columns, index=subjects.index, columns=like, dtype=float)
