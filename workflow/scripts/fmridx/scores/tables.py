"""The study's tables of scores."""

import numpy as np
import pandas as pd

from fmridx.scores import probabilities
from fmridx.scores.comparison import compare
from fmridx.scores.metrics import roc
from fmridx.scores.results import IDENTITY, Result
from fmridx.scores.significance import corrected
from fmridx.stats.multiple import holm


def _with_bounds(*names: str) -> list[str]:
    return [f"{name}{end}" for name in names for end in ("", "_low", "_high")]


METRICS = ["n", "patients", "controls", *_with_bounds("accuracy", "balanced_accuracy"), "sensitivity", "specificity"]
METRICS += ["precision", *_with_bounds("auc"), "chance"]
FURTHER = [
    "pooled_auc",
    "repeats",
    "accuracy_sd",
    "auc_sd",
    *(f"{r}_{end}" for r in ("sensitivity", "specificity") for end in ("low", "high")),
]
NUMERIC = ["target", *_with_bounds("r", "r2", "mae"), "chance_mae", "r_sd"]
GAINS = [f"{name}_gain{end}" for name in ("auc", "balanced_accuracy", "r") for end in ("", "_low", "_high", "_p")]
TESTS = ["permutation_auc", "permutation_r", "shuffles", "p", "p_beyond_covariates"]
TESTS += ["selection_accuracy", "shuffled_selection_accuracy"]


def accuracy_table(results: list[Result]) -> pd.DataFrame:
    return pd.DataFrame([r.summary for r in results if not r.numeric], columns=[*IDENTITY, *METRICS, "note", *FURTHER])


def regression_table(results: list[Result]) -> pd.DataFrame:
    return pd.DataFrame(
        [r.summary for r in results if r.numeric], columns=[*IDENTITY, "n", *NUMERIC, "repeats", "note"]
    )


def site_table(results: list[Result]) -> pd.DataFrame:
    rows = [
        result.summary_of(at_site) | {"site": site}
        for result in results
        for site, at_site in result.predictions.dropna(subset="label").groupby("site")
    ]
    return pd.DataFrame(rows, columns=[*IDENTITY, "site", *METRICS, *NUMERIC * any(r.numeric for r in results)])


def subgroup_table(results: list[Result]) -> pd.DataFrame:
    rows = [
        result.summary_of(result.predictions[result.predictions["subject"].isin(members)])
        | {"by": by, "subgroup": name}
        for result in results
        for by, name, members in probabilities.subgroups(result.scored.subjects)
    ]
    return pd.DataFrame(rows, columns=["cohort", "analysis", "by", "subgroup", *METRICS, *NUMERIC])


def probability_table(results: list[Result]) -> pd.DataFrame:
    rows = [
        {"cohort": r.task.cohort, "analysis": r.task.name}
        | probabilities.probability_scores(r.predictions, r.task.analysis.prevalence)
        for r in _with_both_groups(results)
    ]
    return pd.DataFrame(rows, columns=None if rows else ["cohort", "analysis", "brier"])


def calibration_table(results: list[Result]) -> pd.DataFrame:
    chosen = _with_both_groups(results)
    return _stacked(
        chosen, [probabilities.calibration_curve(r.predictions, r.task.analysis.prevalence) for r in chosen]
    )


def roc_table(results: list[Result]) -> pd.DataFrame:
    chosen = [result for result in _with_both_groups(results) if result.scored.comparable]
    return _stacked(chosen, [roc(result.scored) for result in chosen])


def trust_table(results: list[Result]) -> pd.DataFrame:
    """Each result's scores, gain over its standard analysis, permutation test and audit, in the results' order."""
    named, rows = {(result.task.cohort, result.task.name): result for result in results}, []
    for result in results:
        task, standard = result.task, named.get((result.task.cohort, result.task.compared_with or ""))
        gains = (
            compare(result.scored, standard.scored, task.analysis.learner.selects)
            if standard and result.scored.comparable
            else {}
        )
        roles = {"added": task.added, "primary": task.primary, "compared_with": task.compared_with if gains else ""}
        rows.append({"stopped_early": False} | result.summary | gains | result.test | roles)
    columns = [*IDENTITY, *METRICS, "note", *FURTHER, *NUMERIC, "compared_with", *GAINS, *TESTS]
    table = pd.DataFrame(rows, columns=[*columns, "stopped_early", "added", "primary"]).astype(
        dict.fromkeys(GAINS + TESTS, float)
    )
    return table.assign(p_corrected=_corrected(results))


def _corrected(results: list[Result]) -> np.ndarray:
    """A cohort's tests, other than its primary one, are corrected together. So are its contrasts', by Holm."""
    keys = pd.DataFrame(
        [(r.task.contrast_of or r.task.cohort, r.task.primary, r.task.cohort) for r in results],
        columns=["whole", "primary", "cohort"],
    )
    p = np.full(len(results), np.nan)
    tested = keys[np.array(["p" in result.test for result in results], bool)]
    for (_, primary), family in tested.groupby(["whole", "primary"]):
        for rows in family.groupby("cohort").groups.values():
            p[rows] = corrected([results[row].test for row in rows])
        p[family.index] = (
            holm(p[family.index]) if primary else np.minimum(p[family.index] * family["cohort"].nunique(), 1)
        )
    return p


def _with_both_groups(results: list[Result]) -> list[Result]:
    return [result for result in results if not result.numeric and result.scored.subjects["label"].nunique() == 2]


def _stacked(results: list[Result], tables: list[pd.DataFrame]) -> pd.DataFrame:
    named = [table.assign(cohort=r.task.cohort, analysis=r.task.name) for r, table in zip(results, tables, strict=True)]
    return pd.concat(named) if named else pd.DataFrame(columns=["cohort", "analysis"])
