"""The LLE paper's classifier, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from fmridx.errors import InputError
from fmridx.predictions.volumes.discriminant import Discriminant
from fmridx.predictions.volumes.search import search_volumes
from fmridx.predictions.volumes.stack import VolumeStack


class VolumeLDA(ClassifierMixin, BaseEstimator):
    """Diagonal LDA with equal priors, on volumes chosen by forward selection with leave-one-out.

    Z is (subject, voxel, volume). It may be a memory map, of which only the chosen volumes are copied.

    Parameters
    ----------
    correction : divide each class's squared distance by 1 + 1/n. Without it, which is the paper's rule,
        the larger class wins whenever there are many voxels.

    Attributes
    ----------
    selected_ : the volumes' indices, in the order chosen.
    selection_accuracy_ : the leave-one-out accuracy that chose them, which is optimistic.
    """

    def __init__(self, correction: bool = True) -> None:
        self.correction = correction

    def fit(self, Z: ArrayLike, y: ArrayLike) -> Self:
        Z = _as_volumes(Z)
        classes, groups = np.unique(y, return_inverse=True)
        if len(classes) != 2 or groups.shape != (len(Z),):
            raise InputError(
                f"y has shape {groups.shape} and {len(classes)} classes. "
                f"Give one of two labels for each of the {len(Z)} subjects."
            )
        stack = VolumeStack([subject.T for subject in Z])
        (choice,) = search_volumes(stack, groups[None], [Z.shape[2]], self.correction)
        self.classes_, self.selected_ = classes, np.array(choice.selected)
        self.selection_accuracy_ = choice.selection_accuracy
        self._discriminant = Discriminant.fit(Z[:, :, self.selected_].swapaxes(1, 2), groups, self.correction)
        self._shape = Z.shape[1:]
        return self

    def decision_function(self, Z: ArrayLike) -> np.ndarray:
        """(subject,): the discriminant, which is positive for `classes_[1]`."""
        check_is_fitted(self)
        Z = _as_volumes(Z)
        if Z.shape[1:] != self._shape:
            raise InputError(f"Z has (voxel, volume) = {Z.shape[1:]}, but the fit had {self._shape}.")
        if not np.isfinite(chosen := Z[:, :, self.selected_]).all():
            raise InputError("The volumes hold NaN or infinity. Leave those voxels out of the mask.")
        return self._discriminant.scores(chosen.swapaxes(1, 2))

    def predict(self, Z: ArrayLike) -> np.ndarray:
        patient = self.decision_function(Z) > 0
        return self.classes_[patient.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.classifier_tags.multi_class = False
        return tags


def _as_volumes(Z: ArrayLike) -> np.ndarray:
    volumes = np.asarray(Z)
    if volumes.ndim != 3 or volumes.size == 0:
        raise InputError(f"Z has shape {volumes.shape}. Give an array of (subject, voxel, volume).")
    return volumes
