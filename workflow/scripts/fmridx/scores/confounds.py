"""Whether site or a covariate can account for a classifier's scores."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from fmridx.scores import intervals
from fmridx.stats import LEVEL
from fmridx.stats.covariates import encode
from fmridx.stats.scaling import impute, standardise
from fmridx.stats.ttest import partial_t


def differing(subjects: pd.DataFrame, names: list[str]) -> list[str]:
    """The columns in which the groups differ, by the F-test of label ~ column."""
    labels, found = subjects["label"].to_numpy(), []
    for name in dict.fromkeys(names):
        design = np.column_stack([np.ones(len(labels)), standardise(impute(encode(subjects, [name]).to_numpy()))])
        weights, _, rank, _ = np.linalg.lstsq(design, labels, rcond=1e-10)
        if 1 < rank < len(labels):
            left = max(np.var(labels - design @ weights), 1e-12)
            f = max(labels.var() - left, 0) / (rank - 1) / (left / (len(labels) - rank))
            found += [name] if fdtrc(rank - 1, len(labels) - rank, f) < LEVEL else []
    return found


def explaining(predictions: pd.DataFrame, subjects: pd.DataFrame, names: list[str], cross_validated: bool) -> list[str]:
    """Those of the columns beyond which the held-out scores say nothing about the group; empty if they do."""
    subjects = subjects.join(predictions.groupby("subject")["score"].mean().rename("_score"), on="subject", how="inner")

    def survives(columns: list[str]) -> bool:
        nuisance = encode(subjects, columns)
        curved = np.column_stack([nuisance, nuisance.rank(), nuisance**2])
        t, freedom = partial_t(subjects[["_score"]].to_numpy(), subjects["label"].to_numpy(), curved)
        return stdtr(max(freedom, 1), -t[0] / np.sqrt(intervals.inflation(subjects, cross_validated))) < LEVEL

    if not names or survives(names):
        return []
    return [name for name in names if not survives([name])] or names
