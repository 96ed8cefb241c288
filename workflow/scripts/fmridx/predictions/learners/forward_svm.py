"""`forward_svm`: ForwardSVM on all the feature sets side by side."""

import numpy as np

from fmridx.predictions.dataset import Dataset
from fmridx.predictions.learners import ColumnLearner, Fit
from fmridx.predictions.svm.forward import ForwardSVM
from fmridx.predictions.svm.machine import SVMRule


class ForwardSelection(ColumnLearner):
    def fit(self, data: Dataset, labels: np.ndarray) -> Fit:
        svm = ForwardSVM(**self.analysis.settings["forward_svm"])
        svm.fit(data.matrix, labels, families=data.subjects["family"].to_numpy())
        selected = [data.columns[column] for column in svm.selected_]
        return Fit(SVMRule(svm.machine_), svm.inner_scores_, selected, svm.selection_accuracy_)
