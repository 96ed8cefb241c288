"""Which analyses run on which cohorts."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fmridx.errors import InputError
from fmridx.limits import check_embedding
from fmridx.study.analyses import (
    CAUSAL_FEATURES,
    DEFAULT_ANALYSES,
    REGION_FEATURES,
    VOLUME_FEATURES,
    Analysis,
    baseline,
    same_method,
)
from fmridx.study.config import Config
from fmridx.study.facts import Facts

BASELINES = ("tangent", "covariates")


class Run(NamedTuple):
    cohort: str
    name: str
    analysis: Analysis

    @property
    def added(self) -> bool:
        """Whether this is a baseline that only the report asks for."""
        return self.analysis.get("added", False)


def chosen_analyses(config: Config) -> dict[str, Analysis]:
    return config["analyses"] or DEFAULT_ANALYSES


def all_analyses(config: Config) -> dict[str, Analysis]:
    """The chosen analyses, and each baseline that might stand beside one."""
    chosen = chosen_analyses(config)
    added = {_baseline_name(f, a): baseline(f, a) | {"added": True} for a in chosen.values() for f in BASELINES}
    return added | chosen


def plan(config: Config, facts: Mapping[str, Facts]) -> list[Run]:
    runs, problems = [], []
    for name, analysis in chosen_analyses(config).items():
        cohorts = analysis["cohorts"] or [cohort for cohort in facts if cohort != analysis["train"]]
        reasons = {cohort: _obstacle(analysis, cohort, facts, config) for cohort in cohorts}
        runs += [Run(cohort, name, analysis) for cohort, reason in reasons.items() if not reason]
        if analysis["cohorts"] or (config["analyses"] and all(reasons.values())):
            problems += [f"Analysis {name} cannot run on {c}: {why}" for c, why in reasons.items() if why]
    for run in runs:
        if "lle" in run.analysis["features"]:
            sizes = facts[run.cohort]
            check_embedding(sizes.voxels, config["lle"]["radius"], config["max_components"], sizes.time_points)
    if problems:
        raise InputError(*problems)
    return runs + list(_baselines(runs, config, facts)) if config["baselines"] else runs


def method_settings(config: Config, analysis: Analysis) -> dict[str, Any]:
    """Just the settings that an analysis's scores depend on, so that no other change reruns it."""
    keys = {"seed", analysis["classifier"], analysis["protocol"], *analysis["features"]}
    settings = {key: config[key] for key in sorted(keys) if key in config}
    if "lle" in settings:
        settings["alignment"] = settings.pop("lle")["alignment"]
    if analysis["train"] and CAUSAL_FEATURES.intersection(analysis["features"]):
        settings["refit"] = config["two_step"]["transfer"] == "refit"
    return settings


def uses_regions(config: Config, cohort: str) -> bool:
    """Whether 4D scans have to be averaged over an atlas."""
    pools = [name for name, other in config["cohorts"].items() if cohort in (other["cohorts"] or [])]
    return any(uses_regions(config, pool) for pool in pools) or any(
        REGION_FEATURES.intersection(analysis["features"])
        for analysis in chosen_analyses(config).values()
        if cohort in (analysis["cohorts"] or [cohort]) or cohort == analysis["train"]
    )


def _baselines(runs: list[Run], config: Config, facts: Mapping[str, Facts]) -> Iterator[Run]:
    analyses, present = all_analyses(config), list(runs)
    for run in runs:
        for name in (_baseline_name(features, run.analysis) for features in BASELINES):
            added = Run(run.cohort, name, analyses[name])
            there = any(r.cohort == run.cohort and same_method(r.analysis, added.analysis) for r in present)
            if not there and facts[run.cohort].labelled and not _obstacle(added.analysis, run.cohort, facts, config):
                present.append(added)
                yield added


def _baseline_name(features: str, beside: Analysis) -> str:
    return "_".join(filter(None, ["baseline", features, beside["protocol"], beside["train"]]))


def _obstacle(analysis: Analysis, cohort: str, facts: Mapping[str, Facts], config: Config) -> str:
    """Why the analysis does not suit the cohort, with the remedy; empty if it does."""
    features, trainer = set(analysis["features"]), analysis["train"] or cohort
    for name in (cohort, trainer):
        if features & VOLUME_FEATURES and facts[name].kind != "bold":
            return f"{name} has no 4D scans. Give it a `bold` column, or use region features."
        if features & REGION_FEATURES and not facts[name].n_regions:
            return f"{name} has no region series. Give it an `atlas`."
        if "covariates" in features and not facts[name].columns.intersection(config["covariates"]):
            return f"{name} has none of the covariates. Add those columns, or change `covariates`."
    if missing := set(analysis["adjust"]) - facts[trainer].columns:
        return f"{trainer} has no column {', '.join(sorted(missing))}. Add it, or change `adjust`."
    if not facts[trainer].labelled:
        return f"{trainer} has no diagnoses to learn from. Score it with `protocol: transfer`."
    if analysis["protocol"] == "leave_site_out" and facts[cohort].sites < 2:
        return "it has one site. Pool it with others, or choose another protocol."
    if trainer != cohort and set(facts[cohort].scans["all"]) & set(facts[trainer].scans["all"]):
        return f"it shares subjects with {trainer}. Train on a separate cohort."
    if features & REGION_FEATURES and facts[cohort].regions != facts[trainer].regions:
        return f"its regions differ from {trainer}'s. Give both the same `atlas` or `regions` table."
    return ""
