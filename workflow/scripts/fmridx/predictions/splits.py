"""Who is held out together. A family is never split. `methods.protocols` names the functions that give the folds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fmridx.methods import load
from fmridx.methods.analysis import Analysis

Settings = dict[str, Any]
ALWAYS_TRAINS = -1


class Split(NamedTuple):
    """Each array is (subject,) bool. A subject may be in neither part."""

    train: np.ndarray
    test: np.ndarray
    prepared_on: np.ndarray  # the rows that fit the label-free steps: the training rows, or more, but no test row
    repeat: int = 0
    fold: int = 0

    @classmethod
    def everyone(cls, count: int) -> "Split":
        return cls(np.ones(count, bool), np.zeros(count, bool), np.ones(count, bool))

    def within(self, trains: np.ndarray, tested: np.ndarray) -> "Split":
        return self._replace(train=self.train & trains, test=self.test & tested)

    def order(self, seed: int) -> np.ndarray:
        """This split's own shuffle of its training rows, from which its inner folds are dealt."""
        return np.random.default_rng([seed, self.repeat, self.fold]).permutation(self.train.sum())


def splits(analysis: Analysis, subjects: pd.DataFrame, repeat: int) -> list[Split]:
    """Folds are never dealt by a numeric target."""
    dealt = subjects.assign(label=0) if analysis.target else subjects
    folds = load(analysis.design.code)(dealt, analysis.settings, [analysis.seed, repeat])
    held = np.unique(folds[folds != ALWAYS_TRAINS]).tolist()
    return [Split(folds != fold, folds == fold, folds != fold, repeat, fold) for fold in held]


def kfold(subjects: pd.DataFrame, settings: Settings, seed: Any) -> np.ndarray:
    """Shuffles the families of each group and site, and deals them out in turn."""
    families = subjects[["family", "label", "site"]].drop_duplicates("family")
    order = families.sample(frac=1, random_state=np.random.default_rng(seed)).sort_values(
        ["label", "site"], kind="stable"
    )
    return pd.Index(order["family"]).get_indexer(subjects["family"]) % settings["kfold"]["folds"]


def leave_one_out(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    return pd.factorize(subjects["family"])[0]


def leave_site_out(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    """A family scanned at several sites goes with its first member's."""
    return pd.factorize(subjects.groupby("family")["site"].transform("first"))[0]


def fixed_split(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    return np.where(subjects["partition"] == "holdout", 0, ALWAYS_TRAINS)


def inner_folds(groups: np.ndarray, count: int, families: np.ndarray | None = None) -> np.ndarray:
    """Each training row's inner fold, for (..., subject) groups of 0 and 1. Every classifier tunes on these.

    They are those of scikit-learn's unshuffled StratifiedKFold, and a family follows its first member.
    """
    codes = np.arange(groups.shape[-1]) if families is None else pd.factorize(families)[0]
    firsts = np.unique(codes, return_index=True)[1]
    later = groups[..., firsts] != groups[..., :1]  # the group that is seen first is dealt first
    dealt = np.sort(np.sort(later) * count + np.arange(len(firsts)) % count) % count
    folds = np.empty_like(dealt)
    np.put_along_axis(folds, np.argsort(later, kind="stable"), dealt, -1)
    return folds[..., codes]
