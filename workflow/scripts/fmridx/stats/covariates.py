"""Columns of the subject table as numbers."""

import pandas as pd


def encode(subjects: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Numeric columns as they are, and an indicator for each level of the others. Missing stays NaN.

    A column that the table lacks, or that is empty, is left out.
    """
    columns = {}
    for name in names:
        if name not in subjects:
            continue
        values = subjects[name].mask(subjects[name] == "")
        numbers = pd.to_numeric(values, errors="coerce")
        if name != "site" and 0 < numbers.count() == values.count():
            columns[name] = numbers
        else:
            for level in sorted(values.dropna().unique(), key=str):
                columns[f"{name}={level}"] = (values == level).astype(float).mask(values.isna())
    return pd.DataFrame(columns, index=subjects.index, dtype=float)
