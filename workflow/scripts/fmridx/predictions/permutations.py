"""What a classifier scores when the labels mean nothing: the permutation test and the leakage audit."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.held_out import train_each
from fmridx.predictions.learners import Training
from fmridx.predictions.splits import Split, deal
from fmridx.stats import LEVEL
from fmridx.stats.ranks import auc
from fmridx.stats.shuffles import shuffled_labels

AUDIT_SHUFFLES = 10
_FIRST_BATCH, _LARGEST_BATCH = 10, 40


def permutation_test(analysis: Analysis, data: Dataset, planned: int, folds: int) -> dict[str, Any]:
    """Test the k-fold AUC against that of labels shuffled within site, repeating the whole selection.

    The folds ignore the labels, so observed and shuffled labels are exchangeable and the test is exact.
    """
    labels = data.subjects["label"].to_numpy(int)
    fold_of = deal(data.subjects, ["site"], folds, analysis.seed)
    splits = [Split(fold_of != fold, fold_of == fold) for fold in np.unique(fold_of)]
    waiting = np.vstack([labels, shuffled_labels(data.subjects, planned, analysis.seed)])
    aucs: list[float] = []
    while len(waiting):
        batch, waiting = np.split(waiting, [min(_FIRST_BATCH + len(aucs), _LARGEST_BATCH)])
        outcomes = iter(train_each(analysis, data, [Training(s, row[s.train]) for row in batch for s in splits]))
        scores = np.zeros(batch.shape)
        for row, split in product(scores, splits):
            row[split.test] = next(outcomes).scores
        aucs += map(auc, scores, batch)
        if (1 + _as_good(aucs)) / (1 + planned) > LEVEL and _as_good(aucs) > 0:
            break
    return _result(aucs)


def holdout_test(predictions: pd.DataFrame, planned: int, seed: int) -> dict[str, Any]:
    """For one fixed split the scores stand, and the held-out subjects' labels are shuffled within site."""
    scores, labels = predictions["score"].to_numpy(), predictions["label"].to_numpy(int)
    if labels.min() == labels.max():
        return {}
    shuffled = shuffled_labels(predictions, planned, seed)
    return _result([auc(scores, row) for row in [labels, *shuffled]])


def leakage_audit(analysis: Analysis, data: Dataset) -> dict[str, Any]:
    """The accuracy that selection reports when it sees every subject, for the true and for shuffled labels."""
    labels = data.subjects["label"].to_numpy(int)
    roles = np.vstack([labels, shuffled_labels(data.subjects, AUDIT_SHUFFLES, analysis.seed)])
    everyone = Split(np.ones(len(labels), bool), np.zeros(len(labels), bool))
    outcomes = train_each(analysis, data, [Training(everyone, row) for row in roles])
    true, *shuffled = (outcome.selection_accuracy for outcome in outcomes)
    return {"selection_accuracy": true, "shuffled_selection_accuracy": np.mean(shuffled)}


def _as_good(aucs: list[float]) -> int:
    return int(np.sum(np.array(aucs[1:]) >= aucs[0] - 1e-12))


def _result(aucs: list[float]) -> dict[str, Any]:
    p = (1 + _as_good(aucs)) / len(aucs)
    return {"permutation_auc": aucs[0], "shuffles": len(aucs) - 1, "p": p, "shuffled_aucs": aucs[1:]}
