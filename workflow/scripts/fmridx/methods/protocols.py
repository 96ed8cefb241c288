"""The table of protocols."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Protocol:
    title: str
    code: str  # a function (subjects, settings, seed) -> each subject's fold
    sentence: str  # for the methods text; braces take the analysis's settings
    fewest: int = 3  # unrelated subjects of each group, so that inner folds are possible
    fewest_sites: int = 1
    fits: Callable[[int, dict[str, Any]], int] = lambda n, settings: 10  # roughly, from the subjects and settings
    # For one fixed split, the partition that trains and the one that is scored. None for cross-validation.
    partitions: tuple[str, str] | None = None
    deals_folds: bool = False  # at random, and so anew in each repeat
    new_site: bool = False  # it scores at sites that training never saw
    predicts: str = "predictions.held_out:predict_recipe"  # a function Recipe -> Predicted


PROTOCOLS = {
    "kfold": Protocol(
        "cross-validation",
        "predictions.splits:kfold",
        "{kfold[folds]}-fold cross-validation, stratified by {strata}",
        fewest=5,
        fits=lambda n, settings: settings["kfold"]["folds"],
        deals_folds=True,
    ),
    "loo": Protocol("leave-one-out", "predictions.splits:leave_one_out", "leave-one-out", fits=lambda n, settings: n),
    "leave_site_out": Protocol(
        "a new site", "predictions.splits:leave_site_out", "leaving out each site", fewest_sites=2, new_site=True
    ),
    "holdout": Protocol(
        "holdout", "predictions.splits:fixed_split", "one fixed split", partitions=("train", "holdout")
    ),
    "transfer": Protocol(
        "another cohort",
        "predictions.splits:fixed_split",
        "training on another cohort",
        partitions=("all", "all"),
        new_site=True,
    ),
    "frozen": Protocol(
        "a frozen model",
        "",
        "scoring them with a model that was frozen elsewhere",
        fits=lambda n, settings: 1,
        partitions=("all", "all"),
        new_site=True,
        predicts="frozen.outside:predict_recipe",
    ),
}
