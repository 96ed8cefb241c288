"""What a classifier scores when the labels mean nothing: the permutation test and the leakage audit."""

from typing import Any

import numpy as np
import pandas as pd

from fmridx.predictions import classifiers
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.evaluate import held_out_scores
from fmridx.predictions.protocols import deal
from fmridx.stats import LEVEL
from fmridx.stats.ranks import auc
from fmridx.stats.shuffles import shuffled_labels

SELECTORS = ("forward_svm", "volume_lda")
AUDIT_SHUFFLES = 10
_FIRST_BATCH, _LARGEST_BATCH = 10, 40


def permutation_test(data: Dataset, classifier: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Test the k-fold AUC against that of labels shuffled within site, repeating the whole selection.

    The folds ignore the labels, so observed and shuffled labels are exchangeable and the test is exact.
    """
    planned, labels = settings["permutations"], data.subjects["label"].to_numpy(int)
    folds = deal(data.subjects, ["site"], settings["folds"], settings["seed"])
    waiting = np.vstack([labels, shuffled_labels(data.subjects, planned, settings["seed"])])
    aucs: list[float] = []
    while len(waiting):
        batch, waiting = np.split(waiting, [min(_FIRST_BATCH + len(aucs), _LARGEST_BATCH)])
        scores, _ = held_out_scores(data, classifier, np.broadcast_to(folds, batch.shape), batch, settings)
        aucs += map(auc, scores, batch)
        if (1 + _as_good(aucs)) / (1 + planned) > LEVEL and _as_good(aucs) > 0:
            break
    return _result(aucs)


def holdout_test(predictions: pd.DataFrame, settings: dict[str, Any]) -> dict[str, Any]:
    """For one fixed split the scores stand, and the held-out subjects' labels are shuffled within site."""
    scores, labels = predictions["score"].to_numpy(), predictions["label"].to_numpy(int)
    if labels.min() == labels.max():
        return {}
    shuffled = shuffled_labels(predictions, settings["permutations"], settings["seed"])
    return _result([auc(scores, row) for row in [labels, *shuffled]])


def leakage_audit(data: Dataset, classifier: str, settings: dict[str, Any]) -> dict[str, Any]:
    """The accuracy that selection reports when it sees every subject, for the true and for shuffled labels."""
    labels = data.subjects["label"].to_numpy(int)
    roles = np.vstack([labels, shuffled_labels(data.subjects, AUDIT_SHUFFLES, settings["seed"])])
    true, *shuffled = (fit.selection_accuracy for fit in classifiers.run(classifier, data, roles, settings))
    return {"selection_accuracy": true, "shuffled_selection_accuracy": np.mean(shuffled)}


def _as_good(aucs: list[float]) -> int:
    return int(np.sum(np.array(aucs[1:]) >= aucs[0] - 1e-12))


def _result(aucs: list[float]) -> dict[str, Any]:
    p = (1 + _as_good(aucs)) / len(aucs)
    return {"permutation_auc": aucs[0], "shuffles": len(aucs) - 1, "p": p, "shuffled_aucs": aucs[1:]}
