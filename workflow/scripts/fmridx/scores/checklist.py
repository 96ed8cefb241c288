"""The verdict table, and the five checks that stand beside each verdict."""

from typing import Any, NamedTuple

import pandas as pd

from fmridx.methods.protocols import PROTOCOLS
from fmridx.scores.outcome import Finding
from fmridx.scores.power import POWER, power
from fmridx.scores.scored import CHANCE
from fmridx.scores.verdict import Verdict, listed
from fmridx.stats import LEVEL

VERDICTS = ["cohort", "data", "outcome", "analysis", "verdict", "details", "target"]
CHECKS = ["cohort", "target", "check", "status", "reason"]
POWERS = ["cohort", "analysis", "target", "n", "detectable", "stated_effect", "subjects_needed"]
UNSCORED = {"outcome": "unscored", "verdict": "No analysis scored both patients and controls in this cohort."}


class Check(NamedTuple):
    passed: bool | None  # None if it could not be checked
    reason: str


def verdict_row(verdict: Verdict, variants: pd.DataFrame) -> dict[str, Any]:
    """`variants` are the rows of the variants table that belong to this verdict."""
    robust = _robust(verdict, variants)
    details = " ".join([*[robust.reason] * (robust.passed is False), *verdict.details])
    return verdict.row.to_dict() | {"outcome": verdict.finding.outcome, "verdict": verdict.headline, "details": details}


def power_row(verdict: Verdict, effects: dict[str, float]) -> dict[str, Any]:
    """`effects` are the AUC and the r that the study hopes to detect."""
    scored = verdict.lead.scored
    return verdict.row.to_dict() | (power(scored, effects[scored.metric]) if scored.comparable else {})


def check_rows(verdict: Verdict, variants: pd.DataFrame, sizes: dict[str, Any]) -> list[dict[str, Any]]:
    checks = {
        "Better than chance": _better_than_chance(verdict),
        "Beyond the confounds": _beyond_confounds(verdict),
        "At a new site": _at_new_site(verdict),
        "Robust to variants": _robust(verdict, variants),
        "Enough subjects": _enough(verdict, sizes),
    }
    status = {True: "passed", False: "failed", None: "not checked"}
    where = verdict.row[["cohort", "target"]].to_dict()
    return [
        where | {"check": name, "status": status[check.passed], "reason": check.reason}
        for name, check in checks.items()
    ]


def _better_than_chance(verdict: Verdict) -> Check:
    if verdict.finding.outcome == "untested" or pd.isna(verdict.row["p"]):
        return Check(None, verdict.headline)
    return Check(
        bool(verdict.row["p_corrected"] <= LEVEL + 1e-12) and verdict.finding is not Finding.UNSTEADY,
        verdict.score_sentence,
    )


def _beyond_confounds(verdict: Verdict) -> Check:
    if verdict.finding.outcome == "confounded" or verdict.finding is Finding.ENTANGLED:
        return Check(False, verdict.headline)
    if verdict.finding is not Finding.SEPARATES or verdict.confounds is None:
        return Check(None, "There is no effect to check.")
    found = verdict.confounds
    if verdict.row["p_beyond_covariates"] > LEVEL:
        reason = f"{min(found.kept, 1):.0%} of the effect is left after allowing for {listed(found.checked)}."
    else:
        reason = verdict.beyond_sentence or "No covariate varies within a site."
    lacking = any(count > verdict.row["n"] / 2 for count in found.unknown.values())
    return Check(None if lacking else True, " ".join([reason, *verdict.unchecked]))


def _at_new_site(verdict: Verdict) -> Check:
    rows, row, metric = verdict.rows, verdict.row, verdict.lead.scored.metric
    same = (rows["features"] == row["features"]) & (rows["classifier"] == row["classifier"])
    same &= (rows["protocol"] != "frozen") | (rows.index == row.name)  # a frozen model is not this analysis
    elsewhere = rows[
        same & rows["protocol"].isin([name for name, protocol in PROTOCOLS.items() if protocol.new_site])
    ].dropna(subset=metric)
    if elsewhere.empty:
        return Check(None, "This model was not scored at a site that it had not seen.")
    there = elsewhere.loc[row.name] if row.name in elsewhere.index else elsewhere.iloc[0]
    low, high = there[f"{metric}_low"], there[f"{metric}_high"]
    reason = f"At a site that it had not seen, {_name(metric)} is {there[metric]:.2f} ({low:.2f} to {high:.2f})."
    return Check(bool(low > CHANCE[metric]), reason)


def _robust(verdict: Verdict, variants: pd.DataFrame) -> Check:
    others = variants[(variants["variant"] != "main") & ~variants["outcome"].isin(["unchanged", "untested"])]
    if others.empty:
        return Check(
            None, "No variant changed the analysis and was tested." if len(variants) > 1 else "No variant was run."
        )
    of = (
        "this verdict"
        if others["analysis"].iloc[0] == verdict.row["analysis"]
        else f"the result of {others['analysis'].iloc[0]}"
    )
    if overturning := others.loc[others["overturns"].astype(bool), "variant"].tolist():
        many = len(overturning) > 1
        return Check(False, f"The variant{'s' * many} {listed(overturning)} overturn{'s' * (not many)} {of}.")
    return Check(True, f"No variant overturns {of}: {', '.join(others['variant'])}.")


def _enough(verdict: Verdict, sizes: dict[str, Any]) -> Check:
    if "detectable" not in sizes:
        return Check(None, "Nothing can be compared.")
    name = _name(verdict.lead.scored.metric)
    reason = (
        f"This sample has {POWER:.0%} power if {name} is truly {sizes['detectable']:.2f} or more. "
        f"For {sizes['stated_effect']:.2f} it takes about {sizes['subjects_needed']:,.0f} held-out subjects."
    )
    return Check(sizes["detectable"] <= sizes["stated_effect"], reason)


def _name(metric: str) -> str:
    return "the AUC" if metric == "auc" else metric
