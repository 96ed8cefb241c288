"""Who was studied: the participants table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fmridx.scores.nuisance import ACQUISITION, label_dependence
from fmridx.sources.reading.cells import find_heading

COLUMNS = ["variable", "patients", "controls", "test", "p", "missing", "everyone", "role"]


def participants_table(subjects: pd.DataFrame, covariates: Sequence[str], described: Sequence[str]) -> pd.DataFrame:
    """Each column by group, with the test that the verdict uses. `p` is NaN where there can be none."""
    groups, known = [subjects[subjects["label"] == label] for label in (1, 0)], subjects.dropna(subset="label")
    rows = [
        [
            "n",
            *(str(len(group)) for group in groups),
            "",
            np.nan,
            str(len(subjects) - len(known)),
            str(len(subjects)),
            "",
        ]
    ]
    roles = dict.fromkeys(covariates, "covariate")
    roles |= {name: "acquisition" for name in ["site", *ACQUISITION] if name in subjects and name not in roles}
    roles |= {
        name: "described"
        for name in filter(None, (find_heading(one, subjects) for one in described))
        if name not in roles
    }
    for name, role in roles.items():
        if name not in subjects or (given := _given(subjects[name])).empty:
            continue
        p = label_dependence(known, name)[1] if len(known) else np.nan
        if role != "acquisition" or subjects[name].nunique(dropna=False) > 1 or p < 1:
            test = "" if np.isnan(p) else "F" if name == "site" else "F within site"
            by_group = [_summary(_given(group[name])) for group in groups]
            rows.append([name, *by_group, test, p, str(len(subjects) - len(given)), _summary(given), role])
    return pd.DataFrame(rows, columns=COLUMNS)


def _given(column: pd.Series) -> pd.Series:
    return column[column.notna() & (column != "")]


def _summary(values: pd.Series) -> str:
    if not pd.api.types.is_numeric_dtype(values):
        return ", ".join(f"{level}: {count}" for level, count in sorted(values.value_counts().items()))
    return f"{values.mean():.3g} ± {values.std():.2g}" if len(values) > 1 else "".join(f"{x:.3g}" for x in values)
