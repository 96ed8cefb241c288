"""A cohort's verdict in plain words, worked out from its scores."""

import pandas as pd

from fmridx.scores import confounds
from fmridx.scores.tables import Result
from fmridx.stats import LEVEL


def verdict_table(
    trust: pd.DataFrame,
    results: list[Result],
    cohorts: dict[str, pd.DataFrame],
    covariates: list[str],
    permutations: int,
) -> pd.DataFrame:
    """One row a cohort, given each one's subjects."""
    table = []
    for cohort, subjects in cohorts.items():
        rows = trust[(trust["cohort"] == cohort) & trust["auc"].notna()]
        row = {"outcome": "unscored", "verdict": "No analysis scored both patients and controls in this cohort."}
        if len(rows):
            lead = results[lead_analysis(rows).name]
            subjects = subjects[subjects["subject"].isin(lead.predictions["subject"])].dropna(subset="label")
            differing = confounds.differing(subjects, ["site", *covariates])
            explaining = confounds.explaining(lead.predictions, subjects, differing, lead.cross_validated)
            row = {"analysis": lead.task.name} | verdict(rows, differing, explaining, permutations)
        table.append({"cohort": cohort, "data": "simulated" if subjects["simulated"].any() else "real"} | row)
    return pd.DataFrame(table, columns=["cohort", "data", "outcome", "analysis", "verdict", "details"])


def lead_analysis(rows: pd.DataFrame) -> pd.Series:
    """The primary analysis; without one, the analysis of fMRI with the least corrected p, then the best AUC."""
    rows = rows.assign(no_fmri=rows["features"] == "covariates")
    order = {"primary": False, "no_fmri": True, "p_corrected": True, "added": True, "auc": False}
    return rows.sort_values(list(order), ascending=list(order.values())).iloc[0]


def verdict(rows: pd.DataFrame, differing: list[str], explaining: list[str], permutations: int) -> dict[str, str]:
    """`rows` are the cohort's rows of the trust table. The other lists name site and covariates."""
    lead = lead_analysis(rows)
    passing = rows[(rows["p_corrected"] <= LEVEL + 1e-12) & (rows["features"] != "covariates")]["analysis"].tolist()
    significant = lead["analysis"] in passing
    corrected = (rows["p"].notna() & ~rows["primary"]).sum() if not lead["primary"] else 1
    evidence = "The primary analysis gives" if lead["primary"] else "There is"
    if lead["no_fmri"]:
        outcome, headline = "untested", "No analysis of fMRI was run, only of covariates."
    elif explaining:
        outcome = "confounded"
        judged = "the primary analysis" if lead["primary"] else "fMRI"
        headline = (
            f"The groups differ in {_listed(explaining)}, and {judged} does not clearly separate them beyond that."
        )
    elif significant:
        outcome, headline = "separates", "fMRI separates patients from controls better than chance."
    elif pd.isna(lead["p"]):
        outcome, headline = "untested", "No permutation test was run, so there is no verdict."
    elif corrected / (permutations + 1) > LEVEL and lead["p"] <= max(LEVEL, 1 / (permutations + 1)):
        outcome = "untested"
        headline = "There are too few permutations for a verdict. Raise `permutations`, or name a `primary` analysis."
    else:
        outcome, headline = "no_evidence", f"{evidence} no good evidence that fMRI separates patients from controls."

    details = [_score_sentence(lead), _baseline_sentence(lead)]
    if passing and not significant:
        details.append(f"Of the other analyses, {_listed(passing)} passed the corrected test.")
    if differing and outcome != "confounded":
        held = ", but the scores still separate them after allowing for that" if outcome == "separates" else ""
        details.append(f"The groups differ in {_listed(differing)}{held}.")
    alone = rows[(rows["features"] == "covariates") & (rows["protocol"] == lead["protocol"])]
    if len(alone) and not lead["no_fmri"]:
        details.append(f"The covariates alone, with no fMRI, reach an AUC of {alone['auc'].iloc[0]:.2f}.")
    details += sorted(set(rows["note"]))
    return {"outcome": outcome, "verdict": headline, "details": " ".join(filter(None, details))}


def _score_sentence(lead: pd.Series) -> str:
    name = f"The {'primary' if lead['primary'] else 'strongest'} analysis, {lead['analysis']},"
    sentence = (
        f"{name} has a balanced accuracy of {lead['balanced_accuracy']:.0%} "
        f"(95% interval {lead['balanced_accuracy_low']:.0%} to {lead['balanced_accuracy_high']:.0%}) "
        f"and an AUC of {lead['auc']:.2f} on {lead['n']} held-out subjects"
    )
    if pd.notna(lead["p"]):
        sentence += f"; {'' if lead['primary'] else 'corrected '}permutation p = {lead['p_corrected']:.2g}"
    return sentence + "."


def _baseline_sentence(lead: pd.Series) -> str:
    if pd.isna(lead["auc_gain"]):
        return ""
    if lead["auc_gain_p"] < LEVEL:
        relation = "better than" if lead["auc_gain"] > 0 else "worse than"
    else:
        relation = "not clearly different from"
    return f"That is {relation} the standard tangent + logistic model (AUC {lead['auc'] - lead['auc_gain']:.2f})."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
