"""Handing labels to a learner. Only a split's training rows ever give theirs."""

import numpy as np
import pandas as pd

from fmridx.methods import load
from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import Fit, Learner, Outcome, Training
from fmridx.predictions.model import Model
from fmridx.predictions.readouts import Calibration, SiteLevels
from fmridx.predictions.splits import Split
from fmridx.stats.sites import centred, site_numbers
from fmridx.threads import parallel


def fit_model(analysis: Analysis, data: Dataset) -> Model:
    """Train on everyone."""
    labels = data.subjects["label"].to_numpy()
    training = _training(analysis, data, Split.everyone(len(labels)), labels)
    with parallel():  # holds BLAS to one thread, as in the folds
        preparation, fit = _learner(analysis).trained(data.unlabelled(), training.labels)
    return Model(preparation, fit.rule, readout(analysis, fit, data.subjects))


def outcomes(analysis: Analysis, data: Dataset, splits: list[Split], labellings: np.ndarray) -> list[Outcome]:
    """Train each split on its own row of `labellings`. One with too few to learn from scores a constant 0."""
    trainings = [_training(analysis, data, split, row) for split, row in zip(splits, labellings, strict=True)]
    usable = [bool(_can_learn(analysis, training.labels)) for training in trainings]
    chosen = [training for training, use in zip(trainings, usable, strict=True) if use]
    done = iter(_learner(analysis).outcomes(data.unlabelled(), chosen) if chosen else [])
    return [
        next(done) if use else Outcome(np.zeros(split.test.sum()), np.zeros(split.train.sum()))
        for split, use in zip(splits, usable, strict=True)
    ]


def held_out_scores(
    analysis: Analysis, data: Dataset, designs: list[tuple[list[Split], np.ndarray]]
) -> list[np.ndarray]:
    """For each design, which is some splits and the (labelling, subject) labels to try under them, the held-out
    scores in the labels' shape. A subject that no split tests scores NaN."""
    results, trainings, places = [np.full(labellings.shape, np.nan) for _, labellings in designs], [], []
    for scores, (splits, labellings) in zip(results, designs, strict=True):
        for split in splits:
            scores[:, split.test] = 0
            labels = _training(analysis, data, split, labellings).labels
            if split.test.any() and (usable := _can_learn(analysis, labels)).any():
                trainings.append(Training(split, labels[usable]))
                places.append((scores, np.ix_(usable, split.test)))
    found = _learner(analysis).scores(data.unlabelled(), trainings) if trainings else []
    for (scores, place), values in zip(places, found, strict=True):
        scores[place] = values
    return results


def readout(analysis: Analysis, fit: Fit | Outcome, training: pd.DataFrame) -> Calibration | SiteLevels:
    labels = training["label"].to_numpy()
    return (
        SiteLevels.fit(labels, training, fit.unit)
        if analysis.target
        else Calibration.fit(fit.inner_scores, labels, training)
    )


def _learner(analysis: Analysis) -> Learner:
    return load(analysis.learner.code)(analysis)


def _training(analysis: Analysis, data: Dataset, split: Split, labels: np.ndarray) -> Training:
    own = labels[..., split.train]
    if analysis.target and split.train.any():
        return Training(split, centred(own, site_numbers(data.subjects)[split.train]))
    return Training(split, own.astype(int))


def _can_learn(analysis: Analysis, labels: np.ndarray) -> np.ndarray:
    if analysis.target:
        return np.count_nonzero(labels, axis=-1) > 2
    return np.minimum((labels == 0).sum(axis=-1), (labels == 1).sum(axis=-1)) > 1
