"""The two-step fit of a set of scans, as the features that it gives."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fmridx.features.causal import causal_features
from fmridx.features.two_step.estimator import TwoStep
from fmridx.series import SeriesSet

Arrays = dict[str, np.ndarray]


def fit_anew(settings: dict[str, Any], scans: SeriesSet) -> tuple[Arrays, Arrays]:
    """The subjects' features, and the fit's state. `settings` are the config's `two_step`."""
    model = _estimator(settings)
    return _features(model.fit_transform, scans), model.state()


def through_fit(settings: dict[str, Any], state: Mapping[str, np.ndarray], scans: SeriesSet) -> Arrays:
    """The features of new subjects, each fitted alone beside those who gave the state."""
    return _features(_estimator(settings).restore(state).transform, scans)


def _estimator(settings: dict[str, Any]) -> TwoStep:
    return TwoStep(**{key: value for key, value in settings.items() if key != "transfer"})


def _features(influences_of: Callable[[list[np.ndarray]], np.ndarray], scans: SeriesSet) -> Arrays:
    with warnings.catch_warnings(record=True) as caught:
        influences = influences_of(scans.series)
    for warning in caught:
        warnings.warn(warning.message, stacklevel=3)
    converged = all(warning.category is not ConvergenceWarning for warning in caught)
    return causal_features(scans, influences) | {"converged": np.full(len(influences), converged)}
