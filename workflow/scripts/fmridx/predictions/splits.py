"""Who is held out together. A family is never split. `methods.protocols` names the functions that give the folds."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fmridx.methods import load
from fmridx.methods.analysis import Analysis

Settings = dict[str, Any]
ALWAYS_TRAINS = -1


class Split(NamedTuple):
    train: np.ndarray  # (subject,) bool
    test: np.ndarray
    repeat: int = 0
    fold: int = 0


def splits(analysis: Analysis, subjects: pd.DataFrame, repeat: int) -> list[Split]:
    folds = load(analysis.design.code)(subjects, analysis.settings, [analysis.seed, repeat])
    return [Split(folds != fold, folds == fold, repeat, fold) for fold in np.unique(folds[folds != ALWAYS_TRAINS])]


def kfold(subjects: pd.DataFrame, settings: Settings, seed: Any) -> np.ndarray:
    return deal(subjects, ["label", "site"], settings["kfold"]["folds"], seed)


def leave_one_out(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    return pd.factorize(subjects["family"])[0]


def leave_site_out(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    """A family scanned at several sites goes with its first member's."""
    return pd.factorize(subjects.groupby("family")["site"].transform("first"))[0]


def fixed_split(subjects: pd.DataFrame, *unused: Any) -> np.ndarray:
    return np.where(subjects["partition"] == "holdout", 0, ALWAYS_TRAINS)


def deal(subjects: pd.DataFrame, strata: list[str], folds: int, seed: Any) -> np.ndarray:
    """Each subject's fold, from shuffling the families of each stratum and dealing them out in turn."""
    families = subjects.drop_duplicates("family")
    order = families.sample(frac=1, random_state=np.random.default_rng(seed)).sort_values(strata, kind="stable")
    return pd.Index(order["family"]).get_indexer(subjects["family"]) % folds
