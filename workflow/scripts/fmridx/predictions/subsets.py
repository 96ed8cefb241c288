"""An analysis on parts of its cohort: without those who move, on as many drawn at random, and at smaller sizes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.splits import splits
from fmridx.predictions.training import held_out_scores

USUAL_MOTION_LIMIT = 0.2  # mm of mean framewise displacement
TRAINING_SHARES = (0.25, 0.5, 0.75)


class Subset(NamedTuple):
    kind: str  # "low_motion", "random" or "learning"
    setting: float  # the motion limit, or the share that trains
    trains: np.ndarray  # (subject,) bool: who may train
    tested: np.ndarray


def motion_subsets(subjects: pd.DataFrame, draws: int, rng: np.random.Generator) -> list[Subset]:
    """Those who move least, then random subsets with as many of each site and group.

    The limit is the usual one, unless that would keep under half of the subjects or over three quarters.
    """
    motion = subjects["motion"].to_numpy(float) if "motion" in subjects else np.zeros(0)
    if np.isfinite(motion).sum() <= len(subjects) / 2:
        return []
    limit = float(np.clip(USUAL_MOTION_LIMIT, *np.nanquantile(motion, [0.5, 0.75], method="lower")))
    still, subsets = motion <= limit, list[Subset]()
    for _ in range(draws + 1 if (motion > limit).any() else 0):
        kept = still.copy()
        for rows in _cells(subjects) if subsets else []:
            kept[rows] = rng.permutation(still[rows])
        subsets.append(Subset("random" if subsets else "low_motion", limit, kept, kept))
    return subsets


def learning_subsets(subjects: pd.DataFrame, draws: int, rng: np.random.Generator) -> list[Subset]:
    """Everyone is tested, while a share of each site and group trains."""
    everyone, subsets = np.ones(len(subjects), bool), []
    for _ in range(draws):
        place = np.empty(len(subjects))
        for rows in _cells(subjects):
            place[rows] = (rng.permutation(len(rows)) + rng.random()) / len(rows)
        subsets += [Subset("learning", share, place < share, everyone) for share in TRAINING_SHARES]
    return subsets


def subset_predictions(analysis: Analysis, data: Dataset, subsets: list[Subset]) -> list[pd.DataFrame]:
    """Each subset's tested subjects with their `score`, and the mean number who were `trained_on`.

    All share the folds of the first repeat, and the label-free steps fitted there. Ten folds stand in for many more.
    """
    subjects, labels = data.subjects, data.subjects["label"].to_numpy()[None]
    if len(folds := splits(analysis, subjects, 0)) > 30:
        folds = splits(replace(analysis, protocol="kfold", settings={"kfold": {"folds": 10}}), subjects, 0)
    designs = [([fold.within(subset.trains, subset.tested) for fold in folds], labels) for subset in subsets]
    return [
        subjects.assign(score=scores[0], trained_on=np.mean([fold.train.sum() for fold in own])).dropna(subset="score")
        for scores, (own, _) in zip(held_out_scores(analysis, data, designs), designs, strict=True)
    ]


def _cells(subjects: pd.DataFrame) -> list[np.ndarray]:
    strata = ["site", "partition", *(["label"] if subjects["label"].nunique() <= 2 else [])]
    return list(subjects.groupby(strata, dropna=False).indices.values())
