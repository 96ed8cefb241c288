"""The papers' published values, laid beside ours. Their columns always start with `published`."""

from collections.abc import Mapping

import pandas as pd

from fmridx.bundle import RESOURCES
from fmridx.files import read_table

Sites = Mapping[str, str | None]  # each cohort's row in the papers


def published(name: str) -> pd.DataFrame:
    return read_table(RESOURCES / f"published-{name}.tsv")


def beside(table: pd.DataFrame, theirs: pd.DataFrame, keys: dict[str, pd.Series]) -> pd.DataFrame:
    """`keys` gives, for each key column of `theirs`, its value in each of our rows."""
    ours = pd.DataFrame(keys).astype(object).fillna("")
    matched = ours.merge(theirs.astype(dict.fromkeys(keys, object)), on=list(keys), how="left").drop(columns=list(keys))
    return pd.concat([table.reset_index(drop=True), matched.add_prefix("published_")], axis=1)


def published_accuracy(scores: pd.DataFrame, sites: Sites) -> pd.DataFrame:
    """Each row of scores with the paper's rates for the same site, features and classifier."""
    two_step = published("two-step-accuracy").drop(columns="table").assign(classifier="forward_svm", split=False)
    lle = published("lle-table1").assign(classifier="volume_lda", train="", split=lambda t: t["partition"] == "holdout")
    keys = {
        "site": scores["cohort"].map(sites),
        "train": scores["train"].map(lambda cohort: cohort and (sites[cohort] or "unpublished")),
        "features": scores["features"],
        "classifier": scores["classifier"],
        "split": scores["protocol"] == "holdout",
    }
    return beside(scores, pd.concat([two_step, lle[two_step.columns]]), keys)


def interleaved(metrics: list[str], prefixes: list[str]) -> list[str]:
    return [prefix + metric for metric in metrics for prefix in prefixes]
