"""The workflow's classifiers, one module each, named as in the config.

A module has `run(data, roles, settings) -> list[Fit]`. `roles` is (task, subject): a training subject's label,
or HELD_OUT. That is all a classifier learns of the diagnoses, so a held-out label cannot reach it.
"""

from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

HELD_OUT = -1


class Fit(NamedTuple):
    scores: np.ndarray  # (subject,), higher means patient; honest for held-out subjects only
    selected: list[tuple[str, str, str]]  # as Dataset.columns, in the order chosen
    selection_accuracy: float


def run(classifier: str, data: Any, roles: np.ndarray, settings: dict[str, Any]) -> list[Fit]:
    return import_module(f"{__name__}.{classifier}").run(data, roles.astype(np.int8), settings)
