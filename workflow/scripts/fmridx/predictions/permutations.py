"""What a classifier scores when the labels mean nothing: for the permutation test, and for the leakage audit."""

import numpy as np

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.splits import Split, splits
from fmridx.predictions.training import held_out_scores, outcomes
from fmridx.stats.shuffles import shuffled_rows

AUDIT_SHUFFLES = 10


def shuffled_scores(analysis: Analysis, data: Dataset, labellings: np.ndarray, repeat: int = 0) -> np.ndarray:
    """The held-out scores of each (labelling, subject), from one repeat of the analysis's own protocol.

    Folds are dealt again for each labelling, as they would be for real labels. A learner of many labellings at
    once keeps the repeat's own folds: its scores carry no class prior, so uneven folds do not bias them.
    """
    if analysis.learner.batched:
        designs = [(splits(analysis, data.subjects, repeat), labellings)]
    else:
        designs = [(splits(analysis, data.subjects.assign(label=row), repeat), row[None]) for row in labellings]
    return np.vstack(held_out_scores(analysis, data, designs))


def leakage_audit(analysis: Analysis, data: Dataset) -> dict[str, float]:
    """The accuracy that selection reports when it sees every subject, for the true and for shuffled labels."""
    labels = data.subjects["label"].to_numpy()
    labellings = np.vstack([labels, labels[shuffled_rows(data.subjects, AUDIT_SHUFFLES, analysis.seed)]])
    found = outcomes(analysis, data, [Split.everyone(len(labels))] * len(labellings), labellings)
    true, *shuffled = (outcome.selection_accuracy for outcome in found)
    return {"selection_accuracy": true, "shuffled_selection_accuracy": float(np.mean(shuffled))}
