"""Why an analysis may not suit a checked cohort."""

from collections.abc import Mapping

from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import Material
from fmridx.study.facts import Facts


def obstacle(analysis: Analysis, cohort: str, facts: Mapping[str, Facts]) -> str:
    """The reason with its remedy, or nothing if the analysis can run."""
    trainer = analysis.train or cohort
    for name in (cohort, trainer):
        if analysis.uses(Material.VOLUMES) and facts[name].kind != "bold":
            return f"{name} has no 4D scans. Give it a `bold` column, or use region features."
        if analysis.uses_regions and not facts[name].n_regions:
            return f"{name} has no region series. Give it an `atlas`."
        if analysis.uses(Material.COVARIATES) and facts[name].columns.isdisjoint(analysis.settings["covariates"]):
            return f"{name} has none of the covariates. Add those columns, or change `covariates`."
    if missing := set(analysis.adjust) - facts[trainer].columns:
        return f"{trainer} has no column {', '.join(sorted(missing))}. Add it, or change `adjust`."
    if not facts[trainer].labelled:
        return f"{trainer} has no diagnoses to learn from. Score it with `protocol: transfer`."
    if facts[cohort].sites < analysis.design.fewest_sites:
        return "it has one site. Pool it with others, or choose another protocol."
    if trainer != cohort and set(facts[cohort].scans["all"]) & set(facts[trainer].scans["all"]):
        return f"it shares subjects with {trainer}. Train on a separate cohort."
    if analysis.uses_regions and facts[cohort].regions != facts[trainer].regions:
        return f"its regions differ from {trainer}'s. Give both the same `atlas` or `regions` table."
    return ""
