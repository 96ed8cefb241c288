"""The study's tables of scores."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fmridx.files import PathLike, read_table
from fmridx.folders import predictions_file
from fmridx.methods.analysis import Task
from fmridx.scores.comparison import compare
from fmridx.scores.metrics import roc, summarise
from fmridx.stats.multiple import holm

IDENTITY = ["cohort", "analysis", "data", "features", "classifier", "protocol", "train"]
METRICS = ["n", "patients", "controls", "accuracy", "accuracy_low", "accuracy_high", "balanced_accuracy"]
METRICS += ["balanced_accuracy_low", "balanced_accuracy_high", "sensitivity", "specificity", "precision"]
METRICS += ["auc", "auc_low", "auc_high", "chance"]
GAINS = [f"{name}_gain{end}" for name in ("auc", "balanced_accuracy") for end in ("", "_low", "_high", "_p")]
TESTS = ["permutation_auc", "shuffles", "p", "selection_accuracy", "shuffled_selection_accuracy"]


class Result(NamedTuple):
    task: Task
    predictions: pd.DataFrame
    note: str = ""

    @property
    def cross_validated(self) -> bool:
        return self.task.analysis.cross_validated

    @property
    def identity(self) -> dict[str, str]:
        task, analysis = self.task, self.task.analysis
        method = [" + ".join(analysis.features), analysis.classifier, analysis.protocol, analysis.train or ""]
        return dict(
            zip(IDENTITY, [task.cohort, task.name, "simulated" if task.simulated else "real", *method], strict=True)
        )


def load_results(tasks: list[Task]) -> list[Result]:
    """Those of the tasks that scored subjects with a diagnosis."""
    results = []
    for task in tasks:
        converged = all(np.load(path)["converged"].all() for part in task.recipe.parts for path in part.causal)
        note = "" if converged else "The two-step fit did not converge; raise `two_step.max_iter`."
        results.append(Result(task, read_predictions(predictions_file(task.cohort, task.name)), note))
    return [result for result in results if result.predictions["label"].notna().any()]


def read_predictions(path: PathLike) -> pd.DataFrame:
    return read_table(path, text=["predicted"])


def accuracy_table(results: list[Result]) -> pd.DataFrame:
    rows = [r.identity | summarise(r.predictions, r.cross_validated) | {"note": r.note} for r in results]
    return pd.DataFrame(rows, columns=[*IDENTITY, *METRICS, "note"])


def site_table(results: list[Result]) -> pd.DataFrame:
    rows = [
        r.identity | {"site": site} | summarise(at_site, r.cross_validated)
        for r in results
        for site, at_site in r.predictions.dropna(subset="label").groupby("site")
    ]
    return pd.DataFrame(rows, columns=[*IDENTITY, "site", *METRICS])


def roc_table(results: list[Result]) -> pd.DataFrame:
    curves = [roc(r.predictions).assign(cohort=r.task.cohort, analysis=r.task.name) for r in results]
    return pd.concat(curves) if curves else pd.DataFrame(columns=["cohort", "analysis"])


def trust_table(results: list[Result], tests: dict[tuple[str, str], dict[str, Any]]) -> pd.DataFrame:
    """The accuracy table with each analysis's gain over tangent + logistic, permutation test and audit."""
    rows = []
    for result in results:
        row = dict(tests.get((result.task.cohort, result.task.name), {}))
        for other in results:
            if (other.task.cohort, other.task.name) == (result.task.cohort, result.task.compared_with):
                row |= compare(result.predictions, other.predictions, result.cross_validated)
        rows.append(row)
    table = accuracy_table(results).join(pd.DataFrame(rows, columns=GAINS + TESTS, dtype=float))
    table["added"] = [result.task.added for result in results]
    table["primary"] = [result.task.primary for result in results]
    table["p_corrected"] = table["p"]
    for _, secondary in table[table["p"].notna() & ~table["primary"]].groupby("cohort"):
        table.loc[secondary.index, "p_corrected"] = holm(secondary["p"].to_numpy())
    return table
