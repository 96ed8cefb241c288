"""Where each job finds its inputs.

Files under results/steps are named by label-free content, so a new label, covariate or analysis refits nothing.
"""

from collections.abc import Callable
from typing import Any

from fmridx.folders import COHORTS, STEPS
from fmridx.study.analyses import CAUSAL_FEATURES, COVARIANCE_FEATURES, VOLUME_FEATURES, Analysis
from fmridx.study.facts import Facts

FactsOf = Callable[[str], Facts]


def subjects_file(cohort: str) -> str:
    return f"{COHORTS}/{cohort}/subjects.tsv"


def predictions_file(cohort: str, analysis: str) -> str:
    return f"results/predictions/{cohort}/{analysis}.tsv"


def series_file(series: str) -> str:
    return f"{STEPS}/series/{series}.npz"


def causal_file(fitted: str, series: str) -> str:
    return f"{STEPS}/two_step/{fitted}/{'fitted' if series == fitted else f'new-{series}'}.npz"


def model_file(fitted: str) -> str:
    return f"{STEPS}/two_step/{fitted}/model.npz"


def regional_files(cohort: str, facts: Facts) -> dict[str, str]:
    """A whole cohort's subjects, regions, series and two-step features."""
    series = facts.series["all"]
    return {
        "subjects": subjects_file(cohort),
        "regions": f"{COHORTS}/{cohort}/regions.tsv",
        "series": series_file(series),
        "causal": causal_file(series, series),
    }


def parts(cohort: str, analysis: Analysis) -> list[tuple[str, str, str]]:
    """Who takes part, as (cohort, its part, the partition that it plays). The first part trains."""
    if analysis["protocol"] == "holdout":
        return [(cohort, "train", "train"), (cohort, "holdout", "holdout")]
    if analysis["protocol"] == "transfer":
        return [(analysis["train"], "all", "train"), (cohort, "all", "holdout")]
    return [(cohort, "all", "train")]


def dataset_files(
    members: list[tuple[str, str, str]], analysis: Analysis, facts_of: FactsOf, refit: bool
) -> dict[str, Any]:
    """The files behind `load_dataset`. The mask and the two-step fit come from the first part alone."""
    features, (trainer, training, _) = set(analysis["features"]), members[0]
    files: dict[str, Any] = {"subjects": [subjects_file(cohort) for cohort, _, _ in members]}
    if features & (COVARIANCE_FEATURES | CAUSAL_FEATURES):
        files["regions"] = f"{COHORTS}/{trainer}/regions.tsv"
        series = [facts_of(cohort).series[part] for cohort, part, _ in members]
    if features & COVARIANCE_FEATURES:
        files["series"] = [series_file(one) for one in series]
    if features & CAUSAL_FEATURES:
        files["causal"] = [causal_file(one if refit else series[0], one) for one in series]
    for method in features & VOLUME_FEATURES:
        mask = facts_of(trainer).masks[training]
        folder = f"{STEPS}/{method}/{mask}"
        if method == "lle":
            files["reference"] = f"{folder}/reference.npy"
            scans = [scan for cohort, part, _ in members for scan in facts_of(cohort).scans[part]]
            files["volumes"] = [f"{folder}/{scan}.npy" for scan in scans]
        else:
            files["volumes"] = [f"{folder}/{facts_of(cohort).sets[part]}" for cohort, part, _ in members]
    return files
