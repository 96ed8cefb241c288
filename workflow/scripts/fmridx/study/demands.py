"""What the analyses demand of a cohort's subject table, checked along with the cohort."""

from typing import Any

from fmridx.study.analyses import DEFAULT_COVARIATES
from fmridx.study.config import Config
from fmridx.study.plan import chosen_analyses
from fmridx.study.schema import suggestion

# The fewest of each group in each part: enough for inner folds once the test subjects are gone.
FEWEST = {
    "kfold": {"all": 5},
    "loo": {"all": 3},
    "leave_site_out": {"all": 3},
    "holdout": {"train": 3, "holdout": 1},
    "transfer": {"all": 3},
}


def demands(config: Config, cohort: str) -> list[str]:
    """The protocols under which the cohort may train a classifier."""
    return sorted(
        {
            analysis["protocol"]
            for analysis in chosen_analyses(config).values()
            if cohort in ([analysis["train"]] if analysis["train"] else analysis["cohorts"] or [cohort])
        }
    )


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
    for protocol in sorted(protocols, key=lambda name: max(FEWEST[name].values())):
        strictest |= {part: (protocol, fewest) for part, fewest in FEWEST[protocol].items()}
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
