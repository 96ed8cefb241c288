"""Every table that says how far a study's scores can be trusted."""

from typing import Any

import pandas as pd

from fmridx.scores import checklist, robustness, tables
from fmridx.scores.results import Result
from fmridx.scores.verdict import verdicts


def judge(
    results: list[Result],
    leads: list[Result],
    variants: list[Result],
    subsets: dict[str, dict[str, Any]],
    simulated: dict[str, bool],
    effects: dict[str, float],
) -> dict[str, pd.DataFrame]:
    """The tables by name. `leads` are the results that `variants` and each cohort's `subsets` vary. `simulated` has
    an entry for each cohort that gets a verdict."""
    trust, varied, curves = tables.trust_table(results), [], []
    for result in results:
        if any(result is lead for lead in leads) and result.scored.comparable:
            own = [one for one in variants if one.task.varies and one.task.varies.cohort == result.task.cohort]
            found = subsets.get(result.task.cohort, {})
            varied += robustness.variant_rows(result, own, found.get("low_motion", []))
            curves += robustness.learning_rows(result, found.get("learning", []), found.get("training_size", 0))
    variant_table = pd.DataFrame(varied, columns=[*robustness.VARIANTS, "target"])

    rows, checks, powers = [], [], []
    for verdict in (judged := verdicts(trust, results)):
        same = (variant_table["cohort"] == verdict.row["cohort"]) & (variant_table["target"] == verdict.row["target"])
        powers.append(checklist.power_row(verdict, effects))
        rows.append(checklist.verdict_row(verdict, variant_table[same]))
        checks += checklist.check_rows(verdict, variant_table[same], powers[-1])
    for cohort in simulated.keys() - {row["cohort"] for row in rows}:
        rows.append({"cohort": cohort, "data": "simulated" if simulated[cohort] else "real"} | checklist.UNSCORED)
    rows.sort(key=lambda row: list(simulated).index(row["cohort"]))
    return {
        "trust": trust,
        "verdicts": pd.DataFrame(rows, columns=checklist.VERDICTS),
        "checks": pd.DataFrame(checks, columns=checklist.CHECKS),
        "power": pd.DataFrame(powers, columns=checklist.POWERS),
        "variants": variant_table,
        "learning": pd.DataFrame(curves, columns=robustness.LEARNING),
        "roc": tables.roc_table(results),
        "probabilities": tables.probability_table(results),
        "calibration": tables.calibration_table(results),
        "subgroups": tables.subgroup_table([verdict.lead for verdict in judged]),
    }
