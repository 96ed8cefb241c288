"""Protocols: who is held out together. A family is never split."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Settings = dict[str, Any]
ALWAYS_TRAINS = -1


def kfold(subjects: pd.DataFrame, settings: Settings) -> np.ndarray:
    repeats = range(settings["kfold"]["repeats"])
    seeds = ([settings["seed"], repeat] for repeat in repeats)
    return np.array([deal(subjects, ["label", "site"], settings["kfold"]["folds"], seed) for seed in seeds])


def deal(subjects: pd.DataFrame, strata: list[str], folds: int, seed: Any) -> np.ndarray:
    """Each subject's fold, from shuffling the families of each stratum and dealing them out in turn."""
    families = subjects.drop_duplicates("family")
    order = families.sample(frac=1, random_state=np.random.default_rng(seed)).sort_values(strata, kind="stable")
    return pd.Index(order["family"]).get_indexer(subjects["family"]) % folds


def leave_one_out(subjects: pd.DataFrame, settings: Settings) -> np.ndarray:
    return pd.factorize(subjects["family"])[0][None]


def leave_site_out(subjects: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A family scanned at several sites goes with its first member's."""
    return pd.factorize(subjects.groupby("family")["site"].transform("first"))[0][None]


def fixed_split(subjects: pd.DataFrame, settings: Settings) -> np.ndarray:
    return np.where(subjects["partition"] == "holdout", 0, ALWAYS_TRAINS)[None]


# Each gives the fold in which each subject is held out, as (repeat, subject).
PROTOCOLS: dict[str, Callable[[pd.DataFrame, Settings], np.ndarray]] = {
    "kfold": kfold,
    "loo": leave_one_out,
    "leave_site_out": leave_site_out,
    "holdout": fixed_split,
    "transfer": fixed_split,
}
