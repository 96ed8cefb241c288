"""The first screen: who was compared, the main figures, and what a reader must know before trusting them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fmridx.presentation.report.stored import Cohort, Question
from fmridx.presentation.report.wording import AMOUNT, RATE, SCORE, bounds, counted, joined, number
from fmridx.scores.scored import CHANCE
from fmridx.stats import LEVEL

STRONG_MOTION = 0.2  # the share of edges that follow head motion, where chance gives 0.05
NEARLY_ALL, FEWEST_CALLS = 0.9, 10


class Measure(NamedTuple):
    name: str
    value: str
    note: str


def asked(question: Question) -> str:
    source = "the table" if question.lead["features"] == "table" else "fMRI"
    if question.target:
        return f"Does {source} predict {question.target}?"
    patients, controls = (own_name(question.cohort.patients, "patient"), own_name(question.cohort.controls, "control"))
    return f"Does {source} separate {patients or 'patients'} from {controls or 'controls'}?"


def groups(cohort: Cohort) -> str:
    """Their names and sizes."""
    labels = cohort.subjects["label"]
    sizes = [
        counted(count, role) + (f" ({own})" if (own := own_name(name, role)) else "")
        for label, role, name in ((1, "patient", cohort.patients), (0, "control", cohort.controls))
        if (count := (labels == label).sum())
    ]
    unknown = [f"{counted(labels.isna().sum(), 'subject')} without a diagnosis"] if labels.isna().any() else []
    return joined(sizes + unknown)


def sample(question: Question) -> str:
    return (
        f"{counted(question.lead['n'], 'subject')} with {question.target}"
        if question.target
        else groups(question.cohort)
    )


def unjudged(cohort: Cohort) -> str:
    """In place of a verdict."""
    if not cohort.unscored:
        return "No analysis scored this cohort."
    why = "one group alone gives" if cohort.patients or cohort.controls else "without diagnoses there is"
    return f"These subjects have predictions, but {why} no verdict."


def main_measures(question: Question) -> list[Measure]:
    shown = {"auc": ("AUC", SCORE), "balanced_accuracy": ("Balanced accuracy", RATE)}
    if question.target:
        shown = {"r": ("Correlation, r", SCORE), "r2": ("R²", SCORE), "mae": ("Mean absolute error", AMOUNT)}
    row = question.lead
    found = [Measure(name, number(row[key], form), bounds(row, key, form)) for key, (name, form) in shown.items()]
    return [measure for measure in found if measure.value]


def remarks(question: Question) -> str:
    """The verdict's details, less those that the checklist beside them gives."""
    said = " ".join(question.rows("checks")["reason"])
    sentences = re.split(r"(?<=\.) (?=[A-Z])", question.verdict["details"])
    row, metric = question.lead, question.metric
    if question.verdict["outcome"] == "separates" and row[f"{metric}_low"] <= CHANCE[metric]:
        sentences.insert(0, "The evidence is slight: the one-sided test passes, but the 95% interval reaches chance.")
    return " ".join(sentence for sentence in sentences if sentence not in said).replace("That is ", "The score is ")


def motion_sentence(cohort: Cohort) -> str:
    motion = cohort.motion
    return (
        f"{motion['share_significant']:.0%} of the connections follow it at p < {LEVEL}, where chance gives "
        f"{LEVEL:.0%} (median |r| = {motion['median_abs_r']:.2f})."
    )


def cautions(cohort: Cohort) -> list[str]:
    moved = cohort.motion.get("share_significant", 0) >= STRONG_MOTION
    motion = [f"Head motion has a strong effect: {motion_sentence(cohort)}"] if moved else []
    flags = [flag for summary in cohort.frozen.values() for flag in summary["flags"]]
    return list(dict.fromkeys([*motion, *_lopsided(cohort), *flags, *cohort.acquisition["notes"]]))


def _lopsided(cohort: Cohort) -> Iterator[str]:
    """Where a model from elsewhere puts nearly everyone in one group, though the cohort is not known to be so."""
    for task in cohort.tasks.values():
        if task.added or task.analysis.trains_on_own or task.analysis.target or task.analysis.only_covariates:
            continue
        rows = cohort.predictions(task.name)
        group, count = next(iter(rows["predicted"].value_counts().items()))
        if count >= max(NEARLY_ALL * len(rows), FEWEST_CALLS) and (rows["group"] == group).mean() < NEARLY_ALL:
            yield (
                f"“{task.name}” calls {count:,} of {len(rows):,} subjects {group}. Another site or pipeline can shift "
                "every score, so its calls and probabilities may mislead here, even where its ranking holds."
            )


def own_name(name: str, role: str) -> str:
    """A group's name, unless it only says `patient` or `control` again."""
    return "" if name.casefold() in (role, f"{role}s") else name
