"""Features as plain tables, for R and other tools."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from fmridx.cohort.tables import write_rows
from fmridx.features.sets import Regional, feature_set
from fmridx.series import SeriesSet
from fmridx.threads import progress


def export(folder: Path, subjects: pd.DataFrame, regions: list[str], causal: dict[str, np.ndarray]) -> None:
    """Write each subject's influences (rows are targets, columns are sources) and one row of features a subject."""
    files = [
        f"influences/{re.sub('[^A-Za-z0-9]+', '_', subject)[:40]}-{scan[:8]}.tsv"
        for subject, scan in zip(subjects["subject"], subjects["scan"], strict=True)
    ]
    for file, influences in zip(progress(files, "exporting"), causal["influences"], strict=True):
        _write(folder / file, pd.DataFrame({"target": regions}), regions, influences)

    values, columns = feature_set("causal", Regional(SeriesSet([], []), causal))
    names = [f"{feature}.{regions[s]}" + f".to.{regions[t]}" * (s != t) for feature, s, t in columns]
    described = subjects.filter(["subject", "group", "site", "age", "sex", "motion", "simulated"])
    _write(folder / "features.tsv", described.assign(influences_file=files), names, values)


def _write(path: Path, text: pd.DataFrame, names: list[str], values: np.ndarray) -> None:
    """Formatting a row at once is several times quicker than pandas' way, and there are millions of values."""
    numbers = (("%.6g," * len(names) % tuple(row.tolist())).replace("nan", "").split(",")[:-1] for row in values)
    rows = ([*own, *row] for own, row in zip(text.astype(object).fillna("").to_numpy(), numbers, strict=True))
    write_rows(path, [*text, *names], rows)
