"""`volume_lda`: the search over d and volumes, for all tasks in one pass over the files."""

from typing import Any

import numpy as np

from fmridx.predictions.classifiers import HELD_OUT, Fit
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.volume_search import Choice, dimension_grid, search_volumes
from fmridx.predictions.volume_stack import VolumeStack


def run(data: Dataset, roles: np.ndarray, settings: dict[str, Any]) -> list[Fit]:
    return [
        Fit(c.scores, [("volume", str(v + 1), f"d={c.d}") for v in c.selected], c.selection_accuracy)
        for c in choose(data, roles, settings)
    ]


def choose(data: Dataset, roles: np.ndarray, settings: dict[str, Any]) -> list[Choice]:
    volumes, trains = stack(data, settings), (roles != HELD_OUT).any(axis=0)
    shortest = min(len(np.load(data.volumes[row], mmap_mode="r")) for row in np.flatnonzero(trains))
    grid = dimension_grid(shortest, settings["volume_lda"]["grid"])
    return search_volumes(volumes, roles, grid, settings["volume_lda"]["correction"])


def stack(data: Dataset, settings: dict[str, Any]) -> VolumeStack:
    return VolumeStack(data.volumes, data.reference, settings.get("alignment", "none"))
