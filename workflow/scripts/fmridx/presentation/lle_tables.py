"""Tables I and II of the LLE paper."""

from pathlib import Path
from typing import Any

import pandas as pd

from fmridx.presentation.published import Sites, beside, interleaved, published
from fmridx.presentation.tables import save_table
from fmridx.scores.volumes import METRICS

ORDER = ["chance", "original", "lle", "pca"]


def results_table(folder: Path, rows: pd.DataFrame, sites: Sites, origin: str) -> None:
    keys = {"site": rows["cohort"].map(sites), "partition": rows["partition"], "features": rows["features"]}
    table = beside(rows, published("lle-table1"), keys)
    order = {name: rank for rank, name in enumerate([*ORDER, "training", "holdout"])}
    table = table.sort_values(
        ["cohort", "partition", "features"],
        key=lambda column: column.map(order).fillna(0) if column.name != "cohort" else column,
    )
    columns = [*interleaved(METRICS, ["", "selection_", "published_"]), "accuracy_low", "accuracy_high"]
    columns += [f"{name}_margin" for name in interleaved(METRICS, ["selection_", "published_"])]
    table = table.reindex(columns=["cohort", "partition", "features", "analysis", "n", *columns])
    caption = (
        "Table I. Scores of diagonal LDA on selected volumes. In training rows the plain columns are nested, and "
        "the selection columns are the optimistic scores that chose d and the volumes, as are the published ones. "
        f"± is the paper's Wald margin, and brackets hold our 95% interval. {origin}"
    )
    save_table(folder / "table1", table, caption, table.drop(columns="analysis"))


def datasets_table(folder: Path, rows: list[dict[str, Any]], sites: Sites, origin: str) -> None:
    theirs, ours = published("lle-table2"), pd.DataFrame(rows)
    table = beside(ours, theirs, {"site": ours["cohort"].map(sites)})
    table = table.reindex(columns=["cohort", *interleaved(list(theirs.columns[1:]), ["", "published_"])])
    save_table(folder / "table2", table, f"Table II. The data sets, and the parameters that training chose. {origin}")
