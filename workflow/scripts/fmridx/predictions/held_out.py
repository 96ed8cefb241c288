"""Run an analysis under its protocol, and keep each held-out score and what each fold used."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fmridx.methods.analysis import Analysis, Recipe
from fmridx.predictions.dataset import Dataset, load_dataset
from fmridx.predictions.extent import Extent
from fmridx.predictions.patterns import pattern_table
from fmridx.predictions.splits import splits
from fmridx.predictions.training import fit_model, outcomes, readout

COLUMNS = ["subject", "repeat", "group", "predicted", "score", "probability", "label", "fold", "site", "family"]
SELECTIONS = ["repeat", "fold", "rank", "feature", "source", "target"]


class Predicted(NamedTuple):
    """Regions stand as their column numbers, so that renaming one changes none of this."""

    predictions: pd.DataFrame  # one row for each held-out subject and repeat
    selections: pd.DataFrame
    pattern: pd.DataFrame
    condensed: dict[str, np.ndarray] = {}


def predict_recipe(recipe: Recipe) -> Predicted:
    return predict(recipe.analysis, load_dataset(recipe))


def predict(analysis: Analysis, data: Dataset) -> Predicted:
    subjects = data.subjects.reset_index(drop=True)
    folds = [split for repeat in range(analysis.repeats) for split in splits(analysis, subjects, repeat)]
    found = outcomes(analysis, data, folds, np.broadcast_to(subjects["label"], (len(folds), len(subjects))))
    scored, selections, design = [], [], subjects[["subject", "group", "label", "site", "family"]]
    unusual = _unusual(analysis, data) if analysis.train else np.zeros(len(subjects), bool)
    for split, outcome in zip(folds, found, strict=True):
        test, read = design[split.test], readout(analysis, outcome, design[split.train])
        value = read(outcome.scores, test, analysis.prevalence, unusual[split.test])
        scored.append(test.assign(repeat=split.repeat, fold=split.fold, score=outcome.scores, value=value))
        selections += [(split.repeat, split.fold, rank, *column) for rank, column in enumerate(outcome.selected, 1)]
    table = pd.concat(scored).sort_index(kind="stable").sort_values("repeat", kind="stable")
    table = table.assign(unusual=unusual[table.index]) if analysis.train else table
    patterns = [outcome.pattern for outcome in found if outcome.pattern is not None]
    return Predicted(
        prediction_table(table, bool(analysis.target), group_names(subjects)),
        pd.DataFrame(selections, columns=SELECTIONS),
        pattern_table(patterns, data.columns),
        {key: factor for outcome in found for key, factor in outcome.condensed.items()},
    )


def _unusual(analysis: Analysis, data: Dataset) -> np.ndarray:
    """(subject,) bool: who lies far outside the training cohort, as its frozen model would find."""
    model = fit_model(analysis, data.trainers)
    prepared = model.preparation.transform(data)
    return Extent.fit(model.rule, prepared.trainers).unusual(model.rule, prepared)


def prediction_table(scored: pd.DataFrame, numeric: bool, names: list[str]) -> pd.DataFrame:
    """`scored` are subjects with their `score`, and its `value` as read out. `names` are the training groups'."""
    if numeric:
        table = scored.assign(predicted=scored["value"], probability=np.nan)
    else:
        control, patient = (own or trained for own, trained in zip(group_names(scored), names, strict=True))
        table = scored.assign(predicted=np.where(scored["score"] > 0, patient, control), probability=scored["value"])
        table = table.astype({"label": "Int64"})
    return table.filter([*COLUMNS, "unusual"]).reset_index(drop=True)


def group_names(subjects: pd.DataFrame) -> list[str]:
    """What the controls and the patients are called; empty for a group with no member."""
    return [" or ".join(sorted(set(subjects.loc[subjects["label"] == label, "group"]))) for label in (0, 1)]
