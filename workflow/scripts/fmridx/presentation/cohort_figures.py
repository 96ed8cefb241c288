"""A cohort's figures of its scores. Each is small and has one panel, so that it can be read in a narrow window."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fmridx.methods.analysis import Task
from fmridx.presentation.published import Sites, published_accuracy
from fmridx.presentation.report import forests
from fmridx.presentation.report.stored import Cohort, Question
from fmridx.presentation.report.wording import METRICS, capital, model, number, with_bounds
from fmridx.presentation.style import COLOURS, GREY, new_figure
from fmridx.scores.scored import CHANCE

BLUE, VERMILION, PALE = COLOURS[0], COLOURS[1], "#C5CAD1"
WIDTH = 4.3  # inches
Look = dict[str, Any]  # matplotlib's keywords
DASHED: Look = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 0}


def cohort_figures(cohort: Cohort, sites: Sites) -> Iterator[tuple[str, Figure]]:
    """By name, each figure that has something to show."""
    if cohort.motion:
        yield "quality", motion(cohort.motion["r"])
    for task in cohort.unscored:
        yield f"predictions-{task.name}", predicted(cohort.predictions(task.name), task)
    for question in cohort.questions:
        yield from ((name + question.suffix, figure) for name, figure in _question_figures(question, sites))


def _question_figures(question: Question, sites: Sites) -> Iterator[tuple[str, Figure]]:
    for name in question.tested.index:
        yield f"null-{name}", null(question, name)
    if pd.notna(question.lead[question.metric]):
        yield "comparison", forest(forests.analyses(question), "Held-out scores")
        yield ("scatter", scatter(question)) if question.target else ("roc", roc(question))
    if len(bins := question.of_lead("calibration")):
        yield "calibration", calibration(bins)
    if (variants := forests.variants(question, {})).rows:
        yield "variants", forest(variants, "Under other choices")
    if len(curve := question.rows("learning")):
        yield "learning", learning(curve, question.metric)
    if len(audited := published_accuracy(question.scores, sites).dropna(subset="selection_accuracy")):
        yield "audit", audit(audited)


def null(question: Question, analysis: str) -> Figure:
    row, metric, shuffled = question.scores.loc[analysis], question.metric, question.null(analysis)
    figure, axes = _panel(2.6, "Against chance" if analysis == question.task.name else fill(analysis, 30))
    step = (1 - CHANCE[metric]) / 25
    lowest = min(*shuffled, row[f"{metric}_low"], CHANCE[metric] - 8 * step) - step
    values = np.unique(np.round(shuffled, 9))  # few subjects allow only a few, which each get a bar
    width = max(
        np.ptp(values) / min(25, len(shuffled) / 4), np.diff(values).min(initial=1) * (len(values) > 1), step / 4
    )
    bins = np.arange(values[0] - width / 2, values[-1] + width, width)
    counts, _, _ = axes.hist(
        shuffled, bins.tolist(), color=PALE, label=f"With labels shuffled, {len(shuffled):,} times"
    )
    height = 1.12 * np.max(counts)
    axes.vlines(row[metric], 0, height, color=BLUE, linewidth=1)
    observed = f"With the true labels: {with_bounds(row, metric)}"
    axes.errorbar(row[metric], height, xerr=_reach(row, metric), fmt="o", color=BLUE, capsize=3, label=observed)
    axes.set(xlabel=METRICS[metric], xlim=(lowest, 1 + step), ylim=(0, 1.1 * height), yticks=[])
    axes.spines["left"].set_visible(False)
    figure.legend(loc="outside lower center")
    return figure


def roc(question: Question) -> Figure:
    """The leading analysis, the standard one, and the covariates alone."""
    scores, lead, curves = question.scores, question.lead, question.rows("roc")
    alone = scores.index[(scores["features"] == "covariates") & (scores["protocol"] == lead["protocol"])]
    looks: dict[str, Look] = {name: {"color": GREY, "linestyle": ":"} for name in alone[:1]}
    looks[lead["compared_with"]] = {"color": VERMILION, "linestyle": "-."}
    looks[lead["analysis"]] = {"color": BLUE, "linestyle": "-"}
    figure, axes = _square("ROC curve", "False positive rate", "Sensitivity")
    for name, look in reversed(looks.items()):
        if len(curve := curves[curves["analysis"] == name]):
            label = f"{capital(model(question.cohort.tasks[name].analysis))}: {number(scores.loc[name, 'auc'])}"
            axes.plot("false_positive_rate", "sensitivity", data=curve, label=fill(label, 52), clip_on=False, **look)
    figure.legend(loc="outside lower center", fontsize=8)
    return figure


def calibration(bins: pd.DataFrame) -> Figure:
    figure, axes = _square("Calibration", "Predicted probability", "Share who are patients")
    look: Look = {"fmt": "o", "color": BLUE, "linewidth": 1, "clip_on": False}
    axes.errorbar(bins["probability"], bins["observed"], _reach(bins, "observed"), **look, label="Bins of equal size")
    axes.lines[0].set_label("Perfect calibration")
    figure.legend(loc="outside lower center", fontsize=8)
    return figure


def scatter(question: Question) -> Figure:
    rows = question.cohort.predictions(question.task.name).dropna(subset="label")
    figure, axes = _panel(4.1, "Predicted against true")
    axes.scatter(rows["label"], rows["predicted"], s=14, color=BLUE, alpha=0.6, linewidths=0)
    limits = np.min([axes.get_xlim(), axes.get_ylim()]), np.max([axes.get_xlim(), axes.get_ylim()])
    axes.plot(limits, limits, **DASHED)
    axes.set(xlim=limits, ylim=limits, box_aspect=1)
    axes.set(xlabel=fill(f"True {question.target}", 45), ylabel=fill(f"Predicted {question.target}", 45))
    return figure


def predicted(rows: pd.DataFrame, task: Task) -> Figure:
    figure, axes = _panel(2.6, "Predictions")
    if target := task.analysis.target:
        axes.hist(rows["predicted"], 20, color=BLUE)
    else:
        axes.hist(rows["probability"], 40, range=(0, 1), color=BLUE)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set(xlabel=f"Predicted {target}" if target else "Probability of being a patient", ylabel="Subjects")
    axes.locator_params("y", integer=True)
    return figure


def learning(curve: pd.DataFrame, metric: str) -> Figure:
    figure, axes = _panel(2.8, "Learning curve")
    axes.errorbar(curve["training_size"], curve[metric], _reach(curve, metric), fmt="o-", color=BLUE, capsize=3)
    axes.axhline(CHANCE[metric], **DASHED)
    axes.set(xlabel="Training subjects", ylabel=METRICS[metric], xlim=(0, 1.08 * curve["training_size"].max()))
    axes.locator_params("x", integer=True)
    return figure


def forest(plot: forests.Forest, title: str) -> Figure:
    figure = new_figure(7.5, 1.1 + 0.4 * len(plot.rows), title)
    axes = figure.subplots()
    for place, row in enumerate(plot.rows):
        colour = GREY if row.role == "reference" else BLUE
        axes.plot([row.low, row.high], [place, place], color=colour, linestyle="-", clip_on=False)
        axes.plot(row.value, place, "o", color=colour, mfc="white" if row.role == "reference" else None, clip_on=False)
    axes.axvline(plot.chance, **DASHED)
    axes.set(xlabel=f"{METRICS[plot.metric]}, with its 95% interval", xticks=plot.ticks, xlim=(plot.ticks[0], 1))
    axes.set_yticks(range(len(plot.rows)), [f"{row.label[:75]}\n{row.note[:75]}".strip() for row in plot.rows], size=8)
    axes.set_ylim(len(plot.rows) - 0.5, -0.5)
    return figure


def audit(scores: pd.DataFrame) -> Figure:
    bars = {
        "accuracy": ("Honest: selected on training subjects", BLUE, ""),
        "selection_accuracy": ("Selected once on everyone", COLOURS[4], "///"),
        "shuffled_selection_accuracy": ("The same with shuffled labels", PALE, ""),
        "published_accuracy": ("Published", COLOURS[3], ".."),
    }
    bars = {column: look for column, look in bars.items() if scores[column].notna().any()}
    figure, axes = _panel(0.9 + 0.19 * len(bars) + (0.2 + 0.19 * len(bars)) * len(scores), "Leakage audit")
    places, height = np.arange(len(scores)), 0.8 / len(bars)
    for order, (column, (label, colour, hatch)) in enumerate(bars.items()):
        look: Look = {"color": colour, "hatch": hatch, "edgecolor": "white", "label": label}
        drawn = axes.barh(places - 0.4 + (order + 0.5) * height, scores[column], height, **look)
        axes.bar_label(drawn, fmt="{:.0%}", padding=2, size=8)
    axes.set(xlabel="Accuracy", xlim=(0, 1.12), ylim=(len(scores) - 0.5, -0.5))
    axes.set_yticks(places, [fill(name, 16) for name in scores["analysis"]])
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", fontsize=8)
    return figure


def motion(correlations: list[float]) -> Figure:
    figure, axes = _panel(2.4, "Head motion")
    axes.hist(np.asarray(correlations), 80, range=(-1, 1), color=BLUE, histtype="stepfilled")
    axes.axvline(0, color="black", linestyle="--", linewidth=0.8)
    axes.set(xlabel="A connection's correlation with motion, over subjects", ylabel="Connections")
    axes.locator_params("x", nbins=4)
    return figure


def _panel(height: float, title: str) -> tuple[Figure, Axes]:
    figure = new_figure(WIDTH, height, title)
    return figure, figure.subplots()


def _square(title: str, across: str, up: str) -> tuple[Figure, Axes]:
    figure, axes = _panel(4.1, title)
    axes.plot([0, 1], [0, 1], **DASHED)
    axes.set(xlabel=across, ylabel=up, xlim=(0, 1), ylim=(0, 1), box_aspect=1)
    return figure, axes


def _reach(rows: pd.Series | pd.DataFrame, name: str) -> np.ndarray:
    """(2, row): how far each interval reaches below and above its value."""
    return np.abs([rows[name] - rows[f"{name}_low"], rows[f"{name}_high"] - rows[name]]).reshape(2, -1)
