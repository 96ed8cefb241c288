"""What training leaves behind: the fitted steps, the rule that scores their output, and its readout."""

from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from fmridx.methods import load
from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.harmonise import Harmonise
from fmridx.predictions.readouts import Calibration, SiteLevels
from fmridx.predictions.steps import Adjust, Step


class Rule(Protocol):
    def scores(self, data: Dataset) -> np.ndarray:
        """(subject,): above 0 means patient."""


@dataclass
class Preparation:
    """Each feature set's fitted steps, in order."""

    steps: dict[str, list[Step]] = field(default_factory=dict)

    @classmethod
    def fit_transform(cls, analysis: Analysis, data: Dataset, train: np.ndarray) -> tuple[Self, Dataset]:
        """Fit on the training rows, and prepare every row."""
        fitted, features = cls(), {}
        for name, X in data.features.items():
            steps = fitted.steps[name] = [load(FEATURE_SETS[name].first_step).fit(X[train])]
            X = steps[-1].transform(X, data.subjects)
            if analysis.harmonise:
                steps.append(Harmonise.fit(X[train], data.subjects[train]))
                X = steps[-1].transform(X, data.subjects)
            if analysis.adjust:
                steps.append(Adjust.fit(X[train], data.subjects[train], list(analysis.adjust)))
                X = steps[-1].transform(X, data.subjects)
            features[name] = X
        return fitted, replace(data, features=features)

    def transform(self, data: Dataset) -> Dataset:
        features = dict(data.features)
        for name, steps in self.steps.items():
            for step in steps:
                features[name] = step.transform(features[name], data.subjects)
        return replace(data, features=features)


@dataclass
class Model:
    preparation: Preparation
    rule: Rule
    readout: Calibration | SiteLevels

    def scores(self, data: Dataset) -> np.ndarray:
        return self.rule.scores(self.preparation.transform(data))
