"""Tables 1 to 8 of the two-step paper's results chapter."""

from pathlib import Path

import pandas as pd

from fmridx.presentation.published import Sites, beside, interleaved, published, published_accuracy
from fmridx.presentation.tables import save_table

PAPERS_TESTS = (
    "These are the paper's t-tests, which adjust for nothing and do not localise: a change in one influence also "
    "shows in its neighbours."
)
METRICS = ["accuracy", "specificity", "sensitivity"]
ACCURACY_TABLES = {
    1: (["causal", "correlation", "partial_correlation"], "Accuracy within each site"),
    2: (["causal_direct", "noise_variance", "noise_spectrum"], "Accuracy of each part of the causal model"),
    3: (["causal"], "Accuracy on another site than the one trained on"),
}
GRAPH_TABLES = {
    6: ("small_worldness", "One-tailed p that small-worldness is lower in patients"),
    7: ("clustering", "Regions with increased/reduced clustering in patients, at FDR 0.05"),
    8: ("closeness|degree", "Regions with increased/reduced centrality in patients, at FDR 0.05"),
}


def accuracy_tables(folder: Path, accuracy: pd.DataFrame, sites: Sites, origin: str) -> None:
    scores = published_accuracy(accuracy[accuracy["classifier"] == "forward_svm"], sites)
    columns = ["cohort", "train", "features", "protocol", "data", "n", "chance", "accuracy_low", "accuracy_high"]
    columns += [*interleaved(METRICS, ["", "published_"]), "auc", "analysis", "note"]
    for number, (features, title) in ACCURACY_TABLES.items():
        rows = scores[(scores["protocol"] == "transfer") == (number == 3)]
        table = pd.concat([rows[rows["features"] == name] for name in features])[columns]
        caption = f"Table {number}. {title}, with 95% intervals. Features were selected inside each fold. {origin}"
        save_table(folder / f"table{number}", table, caption, table.drop(columns=["data", "analysis"]))


def edge_table(folder: Path, edges: pd.DataFrame, with_published: bool, origin: str) -> None:
    table = edges.assign(found=True)
    if with_published:
        table = table.merge(published("two-step-edges").assign(published=True), how="outer")
        table[["found", "published"]] = table[["found", "published"]].notna()
        table = table.sort_values(["change", "found"], ascending=[True, False], kind="stable")
    caption = f"Table 4. Influences that differ the same way at every site, p < 0.05. {PAPERS_TESTS} {origin}"
    save_table(folder / "table4", table, caption)


def consistent_table(folder: Path, scores: pd.DataFrame, sites: Sites, origin: str) -> None:
    theirs = published("two-step-accuracy").query("table == 5")[["site", *METRICS]]
    table = beside(scores, theirs, {"site": scores["site"].map(sites)})
    columns = ["site", "n", "consistent_features", *interleaved(METRICS, ["", "selection_", "published_"])]
    caption = (
        "Table 5. Leave-one-out scores of an SVM on the consistent features. Selection scores used the test "
        f"subject's label to find those features; the others did not. {origin}"
    )
    save_table(folder / "table5", table[columns], caption)


def graph_tables(folder: Path, tests: pd.DataFrame, sites: Sites, origin: str) -> None:
    keys = {"measure": tests["measure"], "site": tests["site"].map(sites), "threshold": tests["threshold"]}
    tests = beside(tests, published("two-step-graphs"), keys)
    for number, (pattern, title) in GRAPH_TABLES.items():
        values = ["p"] if number == 6 else ["increased", "reduced"]
        rows = tests[tests["measure"].str.contains(pattern)]
        table = rows[["measure", "site", "threshold", *interleaved(values, ["", "published_"])]]
        ours, theirs = (_joined(rows, [prefix + value for value in values]) for prefix in ("", "published_"))
        cells = rows.assign(cell=ours + theirs.map(lambda text: text and f" ({text})"))
        wide = cells.pivot(index=["measure", "site"], columns="threshold", values="cell").rename(
            columns="{:.2f}".format
        )
        caption = f"Table {number}. {title}, unadjusted, by threshold. Published values are in brackets. {origin}"
        save_table(folder / f"table{number}", table, caption, wide.reset_index())


def _joined(rows: pd.DataFrame, columns: list[str]) -> pd.Series:
    digits = 2 if len(columns) == 1 else 0
    return rows[columns].apply(lambda row: "/".join(f"{value:.{digits}f}" for value in row.dropna()), axis=1)
