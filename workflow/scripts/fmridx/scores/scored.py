"""Held-out scores as arrays, and the statistic by which they are judged: the AUC or, for a number, Pearson's r."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fmridx.stats.ranks import auc, auc_contributions
from fmridx.stats.sites import centred, correlation, site_numbers

CHANCE = {"auc": 0.5, "r": 0.0}


@dataclass(frozen=True)
class Scored:
    subjects: pd.DataFrame  # those with a label, once each
    scores: np.ndarray  # (repeat, subject)
    numeric: bool = False
    cross_validated: bool = True

    @classmethod
    def of(cls, predictions: pd.DataFrame, numeric: bool = False, cross_validated: bool = True) -> Self:
        known = predictions.dropna(subset="label").sort_values("repeat", kind="stable")
        subjects = known.drop_duplicates("subject").reset_index(drop=True)
        scores = known["score"].to_numpy(float).reshape(max(known["repeat"].nunique(), 1), len(subjects))
        return cls(subjects, scores, numeric, cross_validated)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, subjects=self.subjects[rows], scores=self.scores[:, rows])

    @cached_property
    def labels(self) -> np.ndarray:
        return self.subjects["label"].to_numpy(float)

    @cached_property
    def sites(self) -> np.ndarray:
        return site_numbers(self.subjects)

    @property
    def metric(self) -> str:
        return "r" if self.numeric else "auc"

    @property
    def comparable(self) -> bool:
        """Whether the labels vary within any site. If not, the sites' differences are all there is to find."""
        return bool((self.subjects.groupby("site")["label"].nunique() > 1).any())

    @cached_property
    def value(self) -> float:
        """The statistic, averaged over the repeats."""
        return float(self.statistic(self.scores, self.labels).mean()) if self.comparable else np.nan

    def statistic(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return (correlation if self.numeric else auc)(scores, labels, self.sites)

    def contributions(self, scores: np.ndarray) -> np.ndarray:
        """(repeat, subject): how far each subject moves the statistic of these scores."""
        if not self.numeric:
            return np.array([auc_contributions(row, self.labels, self.sites) for row in scores])
        x, y = (centred(values, self.sites) for values in (scores, self.labels))
        x, y = (values / np.maximum(np.linalg.norm(values, axis=-1, keepdims=True), 1e-12) for values in (x, y))
        return x * y - (x * y).sum(axis=-1, keepdims=True) * (x * x + y * y) / 2

    def variance_of(self, contributions: np.ndarray) -> float:
        """The variance of one repeat, from (repeat, subject) contributions. A family counts as one subject."""
        families = pd.factorize(self.subjects["family"])[0]
        by_family = np.array([np.bincount(families, repeat) for repeat in contributions])
        return float((by_family**2).sum(axis=1).mean() * by_family.shape[1] / max(families.max(), 1))
