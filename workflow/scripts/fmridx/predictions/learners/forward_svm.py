"""`forward_svm`: ForwardSVM on all the feature sets side by side."""

from dataclasses import dataclass

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import ColumnLearner, Fit
from fmridx.predictions.svm.forward import ForwardSVM


@dataclass
class SVMRule:
    svm: ForwardSVM

    def scores(self, data: Dataset) -> np.ndarray:
        return self.svm.decision_function(data.matrix) if len(data.subjects) else np.zeros(0)


class ForwardSelection(ColumnLearner):
    def fit(self, data: Dataset, labels: np.ndarray) -> Fit:
        order = self.inner_order(len(labels))
        svm = ForwardSVM(**self.analysis.settings["forward_svm"]).fit(data.matrix[order], labels[order])
        return Fit(SVMRule(svm), [data.columns[column] for column in svm.selected_], svm.selection_accuracy_)
