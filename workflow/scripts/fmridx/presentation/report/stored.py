"""A study's stored results, by cohort and by question. Paths are relative to the study's folder."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from fmridx.cohort.tables import read_cells, read_subjects
from fmridx.files import read_json, read_table
from fmridx.folders import COHORTS, RESULTS, acquisition_file, permutations_file, predictions_file, subjects_file
from fmridx.methods.analysis import Task
from fmridx.predictions.held_out import group_names
from fmridx.stats import LEVEL

TEXT = ("note", "compared_with", "variant", "outcome", "subgroup", "network_a", "network_b", "regions", "name")


def table_file(name: str) -> str:
    return f"{RESULTS}/tables/{name}.tsv"


@dataclass
class Cohort:
    name: str
    tasks: dict[str, Task]  # by name, with the added baselines
    biomarker_files: set[str] = field(default_factory=set)  # those that the study makes; any other is left over
    _biomarkers: dict[str, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, tasks: list[Task], biomarker_files: list[str]) -> "Cohort":
        return cls(name, {task.name: task for task in tasks if task.cohort == name}, set(biomarker_files))

    def file(self, name: str) -> str:
        return f"{COHORTS}/{self.name}/{name}"

    def cells(self, name: str) -> pd.DataFrame:
        """One of the cohort's own tables, as text."""
        return read_cells(self.file(f"{name}.tsv"))

    def rows(self, table: str) -> pd.DataFrame:
        """The cohort's rows of one of the study's tables."""
        rows = read_table(table_file(table), TEXT)
        return rows[rows["cohort"] == self.name]

    @cached_property
    def subjects(self) -> pd.DataFrame:
        return read_subjects(subjects_file(self.name))

    @cached_property
    def acquisition(self) -> dict[str, Any]:
        return read_json(acquisition_file(self.name))

    @cached_property
    def motion(self) -> dict[str, Any]:
        """How far the edges follow head motion; empty if that is unknown."""
        found = read_json(self.file("motion.json"))
        return found if found.get("r") else {}

    @property
    def simulated(self) -> bool:
        return bool(self.subjects["simulated"].any())

    @property
    def sites(self) -> int:
        return self.subjects["site"].nunique()

    @property
    def has_families(self) -> bool:
        return not self.subjects["family"].is_unique

    @property
    def patients(self) -> str:
        """Their group's name, or nothing if there are none."""
        return group_names(self.subjects)[1]

    @property
    def controls(self) -> str:
        return group_names(self.subjects)[0]

    @cached_property
    def questions(self) -> list["Question"]:
        """One for each verdict that rests on a score."""
        verdicts = read_cells(table_file("verdicts"))
        own = verdicts[(verdicts["cohort"] == self.name) & (verdicts["analysis"] != "")]
        return [Question(self, verdict) for _, verdict in own.iterrows()]

    @property
    def unscored(self) -> list[Task]:
        """The tasks whose predictions cannot be judged here, for want of labels that vary."""
        asked = {question.target for question in self.questions}
        return [task for task in self.tasks.values() if (task.analysis.target or "") not in asked and not task.added]

    @cached_property
    def beating_chance(self) -> list[Task]:
        trust = self.rows("trust")
        return [self.tasks[name] for name in trust.loc[trust["p_corrected"] <= LEVEL, "analysis"]]

    def predictions(self, analysis: str) -> pd.DataFrame:
        """Those of the first repeat."""
        numeric = self.tasks[analysis].analysis.target
        table = read_table(predictions_file(self.name, analysis), [] if numeric else ["predicted"])
        return table[table["repeat"] == 0]

    @cached_property
    def frozen(self) -> dict[str, dict[str, Any]]:
        """By analysis, the summary of each frozen model that scored this cohort."""
        names = [name for name, task in self.tasks.items() if task.analysis.model]
        return {name: read_json(f"{RESULTS}/summaries/{self.name}/{name}.json") for name in names}

    def biomarker_file(self, name: str) -> str | None:
        path = f"{RESULTS}/biomarkers/{self.name}/{name}"
        return path if path in self.biomarker_files else None

    def biomarkers(self, name: str) -> pd.DataFrame:
        """A table of them, or an empty one if the study makes none such."""
        if name not in self._biomarkers:  # the edges of a fine atlas take seconds to read
            path = self.biomarker_file(f"{name}.tsv")
            self._biomarkers[name] = read_table(path, TEXT) if path else pd.DataFrame()
        return self._biomarkers[name]

    @cached_property
    def figures(self) -> dict[str, Path]:
        folders = filter(None, [f"{RESULTS}/figures/{self.name}", self.biomarker_file("figures")])
        return {path.stem: path for folder in folders for path in Path(folder).glob("*.png")}


@dataclass
class Question:
    """Whether one thing, the diagnosis or a number, can be predicted in one cohort."""

    cohort: Cohort
    verdict: pd.Series

    @property
    def target(self) -> str:
        return self.verdict["target"]

    @property
    def metric(self) -> str:
        return "r" if self.target else "auc"

    @property
    def task(self) -> Task:
        """The one that the verdict rests on."""
        return self.cohort.tasks[self.verdict["analysis"]]

    @property
    def tasks(self) -> list[Task]:
        return [task for task in self.cohort.tasks.values() if (task.analysis.target or "") == self.target]

    @property
    def suffix(self) -> str:
        """Tells this question's figures and anchors from the cohort's others."""
        return f"-{self.task.name}" * bool(self.target)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Its rows of the trust table by analysis, the leading one first."""
        rows = self.rows("trust").set_index("analysis", drop=False).rename_axis(None)
        return rows.loc[sorted(rows.index, key=lambda name: name != self.task.name)]

    @property
    def lead(self) -> pd.Series:
        return self.scores.iloc[0]

    @property
    def tested(self) -> pd.DataFrame:
        return self.scores.dropna(subset="p_corrected")

    def rows(self, table: str) -> pd.DataFrame:
        """The rows of one of the study's tables that bear on this question."""
        rows = self.cohort.rows(table)
        if "analysis" not in rows:
            return rows[rows["target"] == self.target]
        return rows[rows["analysis"].isin([task.name for task in self.tasks])]

    def of_lead(self, table: str) -> pd.DataFrame:
        rows = self.cohort.rows(table)
        return rows[rows["analysis"] == self.task.name]

    def null(self, analysis: str) -> list[float]:
        """A tested analysis's score under each shuffle."""
        return read_json(permutations_file(self.cohort.name, analysis))[f"shuffled_{self.metric}s"]

    def figure(self, name: str) -> Path | None:
        return self.cohort.figures.get(name + self.suffix)


@dataclass
class Study:
    config: dict[str, Any]
    cohorts: list[Cohort]  # those that get a section
    skipped: list[str]  # a sentence for each analysis that a cohort goes without

    @property
    def tasks(self) -> list[Task]:
        return [task for cohort in self.cohorts for task in cohort.tasks.values()]

    @property
    def questions(self) -> list[Question]:
        return [question for cohort in self.cohorts for question in cohort.questions]

    def origins(self, name: str) -> list[str]:
        """A cohort, after all those from which it was pooled or drawn."""
        members = self.config["cohorts"][name]["cohorts"] or []
        return [*(origin for member in members for origin in self.origins(member)), name]
