"""What the analyses demand of a cohort's subject table, checked along with the cohort."""

from typing import Any

from fmridx.methods.protocols import PROTOCOLS
from fmridx.study.requests import DEFAULT_COVARIATES
from fmridx.study.schema import suggestion

FEWEST_VALUES = 10  # of a numeric target


def unmet(cohort: str, subjects: Any, protocols: list[str], covariates: list[str]) -> list[str]:
    """The problems of a subject table, which is a DataFrame."""
    if subjects["label"].isna().all():
        return []
    problems = [
        f"Cohort {cohort} has no column `{name}`, which `covariates` names. {suggestion(name, subjects)}"
        for name in covariates
        if name not in subjects and name not in DEFAULT_COVARIATES
    ]
    strictest: dict[str, tuple[str, int]] = {}
    for protocol in sorted(protocols, key=lambda name: PROTOCOLS[name].fewest):
        training, scored = PROTOCOLS[protocol].partitions or ("all", "all")
        strictest |= {scored: (protocol, 1), training: (protocol, PROTOCOLS[protocol].fewest)}
    for part, (protocol, fewest) in strictest.items():
        members = subjects if part == "all" else subjects[subjects["partition"] == part]
        where = "" if part == "all" else f" in its {part} partition"
        for label, group in enumerate(("controls", "patients")):
            if (count := members.loc[members["label"] == label, "family"].nunique()) < fewest:
                problems.append(
                    f"Cohort {cohort} has too few {group}{where} for `{protocol}`: {count} unrelated, and it needs "
                    f"{fewest}. Add subjects, pool cohorts, or choose another protocol."
                )
    return problems
