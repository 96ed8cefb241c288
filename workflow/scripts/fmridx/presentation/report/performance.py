"""How well the models predict, and the tests of that."""

from typing import Any, NamedTuple

import pandas as pd

from fmridx.files import read_table
from fmridx.folders import RESULTS
from fmridx.frozen.card import card_rows
from fmridx.methods.analysis import Task
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.presentation.published import Sites, published_accuracy
from fmridx.presentation.report import wording
from fmridx.presentation.report.answer import Measure
from fmridx.presentation.report.stored import Cohort, Question
from fmridx.presentation.report.wording import (
    AMOUNT,
    COUNT,
    METRICS,
    RATE,
    capital,
    counted,
    joined,
    number,
    with_bounds,
)
from fmridx.scores.nuisance import title
from fmridx.scores.power import POWER
from fmridx.stats import LEVEL


class Confusion(NamedTuple):
    """Counts as text, which are means over the repeats."""

    true_positives: str
    false_negatives: str
    false_positives: str
    true_negatives: str


def label(task: Task) -> str:
    """An analysis's plain name, with the config's."""
    return f"{capital(wording.model(task.analysis))} ({wording.roles(task).replace(' · ', '; ')})"


def every_measure(cohort: Cohort, scores: pd.DataFrame) -> pd.DataFrame:
    """For some of the cohort's rows of the trust table."""
    return _by_model(
        cohort,
        scores,
        [
            {"Subjects": number(row["n"], COUNT)}
            | {
                capital(name.replace("_", " ")): with_bounds(row, name, RATE)
                for name in ("accuracy", "balanced_accuracy", "sensitivity", "specificity")
            }
            | {"AUC over all pairs": number(row["pooled_auc"]) * (cohort.sites > 1)}
            | {"R²": with_bounds(row, "r2"), "Mean absolute error": with_bounds(row, "mae", AMOUNT)}
            | {"Repeats": number(row["repeats"], COUNT) * bool(row["repeats"] > 1)}
            | {f"SD of {shown}": number(row[f"{name}_sd"], ".3f") for name, shown in METRICS.items()}
            for _, row in scores.iterrows()
        ],
    )


def spread(question: Question) -> str:
    row, name = question.lead, METRICS[question.metric]
    deviation = number(row[f"{question.metric}_sd"], ".3f")
    return deviation and (
        f"The leading score is the mean of {row['repeats']:.0f} repeats with other seeds, over which {name} has an SD "
        f"of {deviation}."
    )


def gains(question: Question) -> pd.DataFrame:
    gain, tasks = f"{question.metric}_gain", question.cohort.tasks
    rows = question.scores.dropna(subset=gain)
    cells = [
        {
            "Standard model": capital(wording.model(tasks[row["compared_with"]].analysis)),
            f"Gain in {METRICS[question.metric]}": with_bounds(row, gain, "+.2f"),
            "p": wording.p_value(row[f"{gain}_p"]),
        }
        for _, row in rows.iterrows()
    ]
    return _by_model(question.cohort, rows, cells)


def fallbacks(question: Question) -> list[str]:
    """For each model that chooses among feature sets, how often it took which."""
    sentences = []
    for task in (question.cohort.tasks[name] for name in question.scores.index):
        if len(task.analysis.features) == 1 or task.analysis.model:
            continue
        chosen = read_table(f"{RESULTS}/selections/{task.cohort}/{task.name}.tsv")
        if len(sets := chosen[chosen["source"] == ""]):
            used = sets.groupby(["repeat", "fold"])["feature"].agg(tuple).value_counts()
            counts = [f"{count} took {_sets(names, task)}" for names, count in used.items()]
            sentences.append(f"Of the {counted(used.sum(), 'fold')} of “{task.name}”, {joined(counts)}.")
    return sentences


def confusion(question: Question) -> Confusion | None:
    rows = question.of_lead("probabilities")
    return Confusion(*(f"{round(rows[cell].iloc[0], 1):g}" for cell in Confusion._fields)) if len(rows) else None


def in_use(question: Question) -> list[Measure]:
    """What the leading model's predictions would be worth."""
    lead = question.lead
    if question.target:
        return [
            Measure("Mean absolute error", number(lead["mae"], AMOUNT), wording.bounds(lead, "mae", AMOUNT)),
            Measure("Error of guessing the mean", number(lead["chance_mae"], AMOUNT), "with no model"),
        ]
    row = question.of_lead("probabilities").iloc[0]
    at = f"if {100 * row['prevalence']:.2g}% are patients"
    found = [
        Measure("Sensitivity", number(lead["sensitivity"], RATE), wording.bounds(lead, "sensitivity", RATE)),
        Measure("Specificity", number(lead["specificity"], RATE), wording.bounds(lead, "specificity", RATE)),
        Measure("Positive predictive value", number(row["ppv"], RATE), at),
        Measure("Negative predictive value", number(row["npv"], RATE), at),
        Measure("Brier score", number(row["brier"], ".3f"), f"prevalence alone: {row['prevalence_brier']:.3f}"),
        Measure("Calibration slope", number(row["calibration_slope"]), "1 is ideal"),
    ]
    return [measure for measure in found if measure.value]


def sample_size(question: Question) -> list[Measure]:
    row, name = question.rows("power").iloc[0], METRICS[question.metric]
    needed = f"for {name} = {row['stated_effect']:.2f}"
    return [
        Measure(f"Least {name} it can detect", number(row["detectable"]), f"with {POWER:.0%} power"),
        Measure("Subjects needed", number(row["subjects_needed"], COUNT) or "too many", needed),
    ]


def tests(question: Question) -> pd.DataFrame:
    cells = [
        {METRICS[question.metric]: number(row[question.metric]), "Permutation test": wording.claim_p(row)}
        for _, row in question.tested.iterrows()
    ]
    return _by_model(question.cohort, question.tested, cells)


def confounds(question: Question) -> dict[str, str]:
    """The evidence on them, besides the verdict's own."""
    cohort, scores, lead = question.cohort, question.scores, question.lead
    rows = cohort.cells("participants")
    rows = rows[rows["role"].isin(["covariate", "acquisition"])]
    differing = rows.loc[pd.to_numeric(rows["p"]) < LEVEL, "variable"]
    alone = scores[(scores["features"] == "covariates") & (scores["protocol"] == lead["protocol"])]
    name, found = METRICS[question.metric], {}
    if not question.target:
        found["The groups differ in"] = joined(map(title, differing)) or "nothing that was measured"
    found[f"{name} of the leading model"] = with_bounds(lead, question.metric)
    found |= {f"{name} of the covariates alone": with_bounds(row, question.metric) for _, row in alone[:1].iterrows()}
    if cohort.sites > 1:
        found["AUC with credit for telling sites apart"] = number(lead["pooled_auc"])
    return {key: value for key, value in found.items() if value}


def beside_published(question: Question, sites: Sites) -> pd.DataFrame:
    rows = published_accuracy(question.scores, sites).dropna(subset="published_accuracy")
    cells = [
        {
            "Larger group's share": number(row["chance"], RATE),
            "Accuracy here": with_bounds(row, "accuracy", RATE),
            "Published": number(row["published_accuracy"], RATE),
        }
        for _, row in rows.iterrows()
    ]
    return _by_model(question.cohort, rows, cells)


def predictions(cohort: Cohort, task: Task) -> pd.DataFrame:
    rows = cohort.predictions(task.name)
    unusual = rows.reindex(columns=["unusual"])["unusual"].eq(True)
    predicted = rows["predicted"].map(lambda x: number(x, AMOUNT)) if task.analysis.target else rows["predicted"]
    return pd.DataFrame(
        {
            "Subject": rows["subject"],
            "Known group": rows["group"],
            "Predicted": predicted.mask(unusual, "no call"),
            "Probability of being a patient": [number(value, RATE) for value in rows["probability"]],
            "Caution": unusual.map({True: "unlike the training data", False: ""}),
        }
    )


def reading(task: Task) -> str:
    """How to read its predictions."""
    analysis = task.analysis
    repeat = f"These are from the first of {analysis.repeats} repeats. " * (analysis.repeats > 1)
    if analysis.target:
        return f"{repeat}Each is in the units of {analysis.target}."
    assumed = f"a prevalence of {100 * analysis.prevalence:g}%" if analysis.prevalence else "the training prevalence"
    return (
        f"{repeat}The predicted group treats both as equally likely beforehand, while the probability assumes "
        f"{assumed}. Neither is a diagnosis."
    )


def card(summary: dict[str, Any]) -> dict[str, str]:
    """A frozen model's."""
    return card_rows(summary["card"]) | {"SHA-256": summary["sha256"]}


def _sets(names: tuple[str, ...], task: Task) -> str:
    if len(names) == len(task.analysis.features):
        return "all its features together"
    return f"{joined(FEATURE_SETS[name].title for name in names)} alone"


def _by_model(cohort: Cohort, rows: pd.DataFrame, cells: list[dict[str, str]]) -> pd.DataFrame:
    tasks = [cohort.tasks[name] for name in rows["analysis"]]
    labels = [f"{capital(wording.model(task.analysis))}\n{wording.roles(task)}" for task in tasks]
    return pd.DataFrame([{"Model": name} | own for name, own in zip(labels, cells, strict=True)])
