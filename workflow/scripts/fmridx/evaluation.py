"""`evaluate`: the honest score, the test and the verdict in one call, by the workflow's own code."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from fmridx.errors import InputError
from fmridx.frozen.freeze import freeze
from fmridx.frozen.model import FrozenModel
from fmridx.methods.analysis import Recipe, Task
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.predictions.explanations import with_names
from fmridx.predictions.held_out import predict
from fmridx.presentation.tables import readable
from fmridx.scores.results import Result
from fmridx.scores.significance import tests_of
from fmridx.scores.tables import trust_table
from fmridx.scores.verdict import Verdict
from fmridx.study.in_memory import MemoryStudy
from fmridx.study.requests import allowed_for, baseline, shuffles_of

NAME = "analysis"


@dataclass
class Evaluation:
    """What `evaluate` found."""

    predictions: pd.DataFrame  # as the workflow's predictions file
    scores: pd.Series  # as a row of its trust table
    outcome: str
    verdict: str
    details: str
    selections: pd.DataFrame
    pattern: pd.DataFrame
    _freeze: Callable[[], FrozenModel] = field(repr=False)

    @cached_property
    def model(self) -> FrozenModel:
        """The analysis trained on everyone, which can be saved and can score new subjects."""
        return self._freeze()

    def __repr__(self) -> str:
        return f"{self.verdict}\n{self.details}"

    def _repr_html_(self) -> str:
        metrics = (
            ["r", "r2", "mae"] if self.scores["target"] else ["auc", "balanced_accuracy", "sensitivity", "specificity"]
        )
        columns = [f"{name}{end}" for name in metrics for end in ("", "_low", "_high")]
        table = readable(self.scores[columns].astype(float).to_frame().T).to_html(index=False, border=0)
        return f"<div><p><b>{escape(self.verdict)}</b></p>{table}<p>{escape(self.details)}</p></div>"


def evaluate(
    data: Any,
    y: Any,
    subjects: pd.DataFrame | None = None,
    features: str | list[str] = "tangent",
    classifier: Any = "logistic",
    protocol: str = "kfold",
    **settings: Any,
) -> Evaluation:
    """Score an analysis on held-out subjects, test the score, and give the verdict.

    Parameters
    ----------
    data : a list of (time, region) arrays or DataFrames, or one (subject, feature) table, which needs no `features`.
    y : 1 for patients and 0 for controls, or numbers for `ridge` or a regressor. A subject with NaN sits out.
    subjects : a DataFrame in the same order, with any of site, family, tr, age, sex, motion and other covariates.
    features, protocol : as in the config.
    classifier : a name, or a scikit-learn estimator. `grid={...}` tunes that inside the training folds.
    settings : as in the config, such as `permutations=999`, `kfold={"repeats": 1}` or `adjust=["age"]`.
    """
    study = MemoryStudy(data, y, subjects, features, classifier, protocol, settings)
    analysis, data = study.analysis, study.dataset(study.analysis)
    found, baselines = predict(analysis, data), _baselines(study)
    covariates, shuffles = allowed_for(analysis, study.config), shuffles_of(analysis, study.config, len(y))
    standard = FEATURE_SETS[analysis.features[0]].standard
    task = Task("", NAME, Recipe(analysis, ()), covariates=covariates, primary=True, compared_with=standard)
    result = Result(task, found.predictions, study.subjects, note=study.note)
    if result.scored.subjects["label"].nunique() < 2:
        raise InputError("The held-out subjects all have one value of `y`. Hold out some of each.")
    training = replace(data.trainers, condensed=found.condensed)
    result.test = tests_of(analysis, lambda: training, result.scored, covariates, shuffles)
    verdict = Verdict.of(trust_table([result, *baselines]), [result, *baselines])

    def frozen() -> FrozenModel:
        whole = study.with_everyone_training()
        return freeze(analysis, whole.dataset(analysis), whole.origin(), verdict)

    return Evaluation(
        predictions=found.predictions,
        scores=verdict.row.drop("no_fmri").replace({None: np.nan, "real": ""}),  # only the caller knows that
        outcome=verdict.finding.outcome,
        verdict=verdict.headline,
        details=" ".join(verdict.details),
        selections=with_names(found.selections, study.region_names),
        pattern=with_names(found.pattern, study.region_names),
        _freeze=frozen,
    )


def _baselines(study: MemoryStudy) -> list[Result]:
    """The standard model, and the covariates alone, where the data allow them."""
    results = []
    for name in (FEATURE_SETS[study.analysis.features[0]].standard, "covariates") if study.config["baselines"] else ():
        analysis = baseline(name, study.analysis, study.config).sized(len(study.subjects))
        if analysis != study.analysis and study.suits(analysis):
            predictions = predict(analysis, study.dataset(analysis)).predictions
            results.append(Result(Task("", name, Recipe(analysis, ()), added=True), predictions, study.subjects))
    return results
