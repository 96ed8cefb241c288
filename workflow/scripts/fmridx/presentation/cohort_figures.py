"""A cohort's figures for the report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fmridx.presentation.style import COLOURS, GREY, new_figure


def comparison(scores: pd.DataFrame, roc: pd.DataFrame) -> Figure:
    figure = new_figure(11, max(3.9, 1.2 + 0.27 * len(scores)), "Held-out scores, with 95% intervals")
    *panels, curves = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
    for place, row in enumerate(scores.itertuples(index=False)):
        curve = roc[roc["analysis"] == row.analysis]
        (line,) = curves.plot(curve["false_positive_rate"], curve["sensitivity"], linewidth=1.2)
        for axes, metric in zip(panels, ("balanced_accuracy", "auc"), strict=True):
            bounds = [getattr(row, f"{metric}_{end}") for end in ("low", "high")]
            axes.plot(bounds, [place, place], color=line.get_color(), linestyle=line.get_linestyle())
            axes.plot(getattr(row, metric), place, "o", color=line.get_color())
    for axes, name in zip(panels, ("Balanced accuracy", "AUC"), strict=True):
        axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--", zorder=0)
        axes.set(xlabel=name, xlim=(-0.02, 1.02), ylim=(len(scores) - 0.5, -0.5))
        axes.set_yticks(range(len(scores)), scores["analysis"] if axes is panels[0] else [])
    curves.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--", zorder=0)
    curves.set(xlabel="1 − specificity", ylabel="Sensitivity", title="ROC, coloured as on the left", aspect="equal")
    return figure


def audit(scores: pd.DataFrame) -> Figure:
    bars = {
        "accuracy": ("Honest: selected inside each fold", COLOURS[0]),
        "selection_accuracy": ("Selected once on everyone", COLOURS[4]),
        "shuffled_selection_accuracy": ("The same with shuffled labels", "#BBBBBB"),
        "published_accuracy": ("Published", COLOURS[3]),
    }
    bars = {column: look for column, look in bars.items() if scores[column].notna().any()}
    figure = new_figure(max(7, 1.9 * len(scores)), 3.8, "Leakage audit")
    axes, places, width = figure.subplots(), np.arange(len(scores)), 0.8 / len(bars)
    for number, (column, (label, colour)) in enumerate(bars.items()):
        drawn = axes.bar(places - 0.4 + (number + 0.5) * width, scores[column], width, color=colour, label=label)
        axes.bar_label(drawn, fmt="{:.0%}")
    axes.hlines(
        scores["chance"],
        places - 0.45,
        places + 0.45,
        color="black",
        linestyle="--",
        linewidth=0.8,
        label="Larger group's share",
    )
    axes.set(ylabel="Accuracy", ylim=(0, 1.08))
    axes.set_xticks(places, scores["analysis"])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def quality(coverage: pd.DataFrame, motion: dict[str, Any]) -> Figure:
    figure = new_figure(10, 3, "Region coverage, and how far edges follow head motion")
    covered, moved = figure.subplots(1, 2)
    covered.bar(np.arange(1, len(coverage) + 1), coverage["empty"], color=COLOURS[0])
    covered.set(xlabel="Region", ylabel="Subjects in whom it is empty", ylim=(0, coverage["empty"].max() + 1))
    covered.locator_params(integer=True)
    if not coverage["empty"].any():
        covered.text(0.5, 0.5, "No region is empty in anyone.", ha="center", color=GREY, transform=covered.transAxes)
    if motion.get("r"):
        moved.hist(motion["r"], np.linspace(-1, 1, 81), color=COLOURS[0])
        moved.set(xlabel="Correlation of an edge with motion, over subjects", ylabel="Edges")
        moved.set_title(f"Median |r| {motion['median_abs_r']:.2f}; {motion['share_significant']:.0%} have p < 0.05")
    else:
        moved.text(0.5, 0.5, "Motion is not known.", ha="center", color=GREY)
        moved.set_axis_off()
    return figure
