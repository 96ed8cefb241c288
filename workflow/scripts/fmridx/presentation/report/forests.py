"""Forest plots as data: the page draws them among its text, and the figures for a paper draw them again."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fmridx.presentation.report import wording
from fmridx.presentation.report.stored import Question
from fmridx.presentation.report.wording import AMOUNT, COUNT, RATE, capital, number
from fmridx.scores.scored import CHANCE

OUTCOMES = {"separates": "beats chance", "no_evidence": "no evidence"}


@dataclass
class Estimate:
    label: str
    note: str
    value: float
    low: float
    high: float
    cells: dict[str, str] = field(default_factory=dict)  # further columns, by heading
    role: str = ""  # "lead", "reference" for a row that is only there to compare with, or nothing

    @classmethod
    def of(
        cls, row: pd.Series, name: str, label: str, note: str = "", cells: dict[str, str] | None = None, role: str = ""
    ) -> "Estimate":
        """From the row's column of that name, with its bounds."""
        return cls(label, note, row[name], row[f"{name}_low"], min(row[f"{name}_high"], 1), cells or {}, role)

    @property
    def known(self) -> bool:
        return pd.notna(self.value)


@dataclass
class Forest:
    metric: str
    heading: str  # of the labels
    rows: list[Estimate]

    @property
    def chance(self) -> float:
        return CHANCE[self.metric]

    @property
    def ticks(self) -> list[float]:
        """From below chance and every interval, up to 1."""
        step = (1 - self.chance) / 2
        lowest = np.nanmin([self.chance - step, *(row.low for row in self.rows)])
        return [step * count for count in range(math.floor(lowest / step), round(1 / step) + 1)]

    def place(self, value: float) -> str:
        """Along the axis, as a percentage."""
        return f"{(value - self.ticks[0]) / (1 - self.ticks[0]):.1%}"

    @property
    def columns(self) -> list[str]:
        return [name for name in self.rows[0].cells if any(row.cells.get(name) for row in self.rows)]


def analyses(question: Question) -> Forest:
    return Forest(question.metric, "Model", [_analysis(question, row) for _, row in question.scores.iterrows()])


def new_sites(question: Question) -> Forest:
    """The leading analysis, beside each one that was scored at a site that it had not seen."""
    elsewhere = [task.name for task in question.tasks if task.analysis.design.new_site and not task.added]
    rows = question.scores[question.scores["analysis"].isin([question.task.name, *elsewhere])]
    estimates = [_analysis(question, row) for _, row in rows.iterrows()]
    return Forest(question.metric, "Model", estimates if len(estimates) > 1 else [])


def sites(question: Question) -> Forest:
    rows = question.of_lead("sites") if question.cohort.sites > 1 else pd.DataFrame()
    return _parts(question, "Site", [(row["site"], row) for _, row in rows.iterrows()])


def subgroups(question: Question) -> Forest:
    rows = question.of_lead("subgroups")
    return _parts(question, "Subgroup", [(f"{capital(r['by'])}: {r['subgroup']}", r) for _, r in rows.iterrows()])


def variants(question: Question, changes: dict[str, str]) -> Forest:
    """`changes` says what each named variant sets."""
    rows = []
    for _, row in question.rows("variants").iterrows():
        name, limit = row["variant"], row["motion_limit"]
        outcome = [OUTCOMES.get(row["outcome"], row["outcome"]), "overturns it" * bool(row["overturns"])]
        cells = {"Subjects": number(row["n"], COUNT), "Outcome": "; ".join(filter(None, outcome))}
        if pd.notna(limit):
            still = f"mean displacement of at most {limit:.2g} mm"
            rows.append(Estimate.of(row, question.metric, "Low motion", still, cells))
            random = row.rename({"random_mean": "random"})
            label, note = "As many, drawn at random", "the range that losing subjects alone would give"
            rows.append(Estimate.of(random, "random", label, note, cells | {"Outcome": ""}, "reference"))
        elif name == "main":
            model = wording.model(question.cohort.tasks[row["analysis"]].analysis)
            rows.append(Estimate.of(row, question.metric, "Main analysis", model, cells, "lead"))
        else:
            rows.append(Estimate.of(row, question.metric, name, changes.get(name, ""), cells))
    return Forest(question.metric, "Variant", rows if len(rows) > 1 else [])


def _analysis(question: Question, row: pd.Series) -> Estimate:
    task = question.cohort.tasks[row["analysis"]]
    cells = {"Balanced accuracy": number(row["balanced_accuracy"], RATE), "R²": number(row["r2"])}
    role = "lead" if task is question.task else "reference" * (task.added or task.analysis.only_covariates)
    cells["Test"] = wording.short_claim_p(row)
    return Estimate.of(row, question.metric, capital(wording.model(task.analysis)), wording.roles(task), cells, role)


def _parts(question: Question, heading: str, parts: list[tuple[str, pd.Series]]) -> Forest:
    def cells(row: pd.Series) -> dict[str, str]:
        if question.target:
            return {"Subjects": number(row["n"], COUNT), "Mean absolute error": number(row["mae"], AMOUNT)}
        rates = {name.capitalize(): number(row[name], RATE) for name in ("sensitivity", "specificity")}
        return {name.capitalize(): number(row[name], COUNT) for name in ("patients", "controls")} | rates

    rows = [Estimate.of(row, question.metric, label, cells=cells(row)) for label, row in parts]
    return Forest(question.metric, heading, rows)
