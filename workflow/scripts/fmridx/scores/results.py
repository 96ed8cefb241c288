"""What is known of one task once it has run."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fmridx.files import read_json, read_table
from fmridx.folders import permutations_file, predictions_file
from fmridx.methods.analysis import Task
from fmridx.predictions.dataset import part_subjects, with_target
from fmridx.scores.metrics import summarise
from fmridx.scores.scored import Scored

IDENTITY = ["cohort", "analysis", "data", "features", "classifier", "protocol", "train"]
UNCONVERGED = "The two-step fit did not converge; raise `two_step.max_iter`."


@dataclass
class Result:
    task: Task
    predictions: pd.DataFrame
    subjects: pd.DataFrame  # the whole cohort, with the task's target as its label
    test: dict[str, Any] = field(default_factory=dict)  # the permutation test and the leakage audit
    note: str = ""

    @property
    def numeric(self) -> bool:
        return bool(self.task.analysis.target)

    @cached_property
    def scored(self) -> Scored:
        """With all of the subjects' columns."""
        scored = Scored.of(self.predictions, self.numeric, self.task.analysis.cross_validated)
        return replace(
            scored, subjects=self.subjects.set_index("subject").loc[scored.subjects["subject"]].reset_index()
        )

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.summary_of(self.predictions)

    def summary_of(self, predictions: pd.DataFrame) -> dict[str, Any]:
        task, analysis = self.task, self.task.analysis
        method = [" + ".join(analysis.features), analysis.classifier_name, analysis.protocol, analysis.train or ""]
        identity = dict(
            zip(IDENTITY, [task.cohort, task.name, "simulated" if task.simulated else "real", *method], strict=True)
        )
        scores = summarise(predictions, self.numeric, analysis.cross_validated)
        return identity | {"target": analysis.target or "", "note": self.note} | scores


def load_result(task: Task, with_test: bool = False) -> Result:
    converged = all(np.load(path)["converged"].all() for part in task.recipe.parts for path in part.causal)
    subjects = with_target(part_subjects(task.recipe.parts[-1]._replace(partition="all")), task.analysis.target)
    predictions = read_table(
        Path(predictions_file(task.cohort, task.name)), text=[] if task.analysis.target else ["predicted"]
    )
    test = read_json(permutations_file(task.cohort, task.name)) if with_test and task.shuffles is not None else {}
    return Result(task, predictions, subjects, test, "" if converged else UNCONVERGED)


def load_results(tasks: list[Task], with_tests: bool = False) -> list[Result]:
    """Those of the tasks that scored subjects with a label."""
    results = (load_result(task, with_tests) for task in tasks)
    return [result for result in results if result.predictions["label"].notna().any()]
