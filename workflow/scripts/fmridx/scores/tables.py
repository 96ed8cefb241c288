"""The study's tables of scores."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fmridx.files import PathLike, read_table
from fmridx.scores.comparison import compare
from fmridx.scores.metrics import roc, summarise
from fmridx.stats.multiple import holm
from fmridx.study.analyses import SPLIT_PROTOCOLS, Analysis, baseline, same_method

IDENTITY = ["cohort", "analysis", "data", "features", "classifier", "protocol", "train"]
METRICS = ["n", "patients", "controls", "accuracy", "accuracy_low", "accuracy_high", "balanced_accuracy"]
METRICS += ["balanced_accuracy_low", "balanced_accuracy_high", "sensitivity", "specificity", "precision"]
METRICS += ["auc", "auc_low", "auc_high", "chance"]
GAINS = [f"{name}_gain{end}" for name in ("auc", "balanced_accuracy") for end in ("", "_low", "_high", "_p")]
TESTS = ["permutation_auc", "shuffles", "p", "selection_accuracy", "shuffled_selection_accuracy"]


class Result(NamedTuple):
    """One analysis on one cohort."""

    cohort: str
    name: str
    analysis: Analysis
    simulated: bool
    predictions: pd.DataFrame
    note: str

    @property
    def cross_validated(self) -> bool:
        return self.analysis["protocol"] not in SPLIT_PROTOCOLS

    @property
    def identity(self) -> dict[str, str]:
        data, features = "simulated" if self.simulated else "real", " + ".join(self.analysis["features"])
        method = [self.analysis[key] or "" for key in ("classifier", "protocol", "train")]
        return dict(zip(IDENTITY, [self.cohort, self.name, data, features, *method], strict=True))


def load_results(runs: list[dict[str, Any]]) -> list[Result]:
    """Those of the runs that scored subjects with a diagnosis."""
    results = []
    for run in runs:
        converged = all(np.load(path)["converged"].all() for path in run["causal"])
        note = "" if converged else "The two-step fit did not converge; raise `two_step.max_iter`."
        predictions = read_predictions(run["predictions"])
        results.append(Result(run["cohort"], run["name"], run["analysis"], run["simulated"], predictions, note))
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
    curves = [roc(r.predictions).assign(cohort=r.cohort, analysis=r.name) for r in results]
    return pd.concat(curves) if curves else pd.DataFrame(columns=["cohort", "analysis"])


def trust_table(
    results: list[Result], tests: dict[tuple[str, str], dict[str, Any]], primary: str | None
) -> pd.DataFrame:
    """The accuracy table with each analysis's gain over tangent + logistic, permutation test and audit."""
    rows = []
    for result in results:
        row = dict(tests.get((result.cohort, result.name), {}))
        standard = baseline("tangent", result.analysis)
        for other in results:
            if other.cohort == result.cohort and same_method(other.analysis, standard) and other is not result:
                row |= compare(result.predictions, other.predictions, result.cross_validated)
        rows.append(row)
    table = accuracy_table(results).join(pd.DataFrame(rows, columns=GAINS + TESTS, dtype=float))
    table["added"] = [result.analysis.get("added", False) for result in results]
    table["primary"] = table["analysis"] == primary
    table["p_corrected"] = table["p"]
    for _, secondary in table[table["p"].notna() & ~table["primary"]].groupby("cohort"):
        table.loc[secondary.index, "p_corrected"] = holm(secondary["p"].to_numpy())
    return table
