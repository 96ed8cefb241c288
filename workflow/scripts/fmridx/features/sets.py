"""The feature sets that come from region series, as columns. `methods.feature_sets` names these functions."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from fmridx.features import covariance
from fmridx.features.causal import path_sum, total_influence
from fmridx.methods import load
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.series import SeriesSet

Column = tuple[str, int, int]  # feature, source region, target region


class Regional(NamedTuple):
    """What the feature sets are made from. A part that none of those asked for needs may be empty."""

    scans: SeriesSet
    causal: Mapping[str, np.ndarray]  # influences, noise_variance and noise_spectrum, by subject


class Features(NamedTuple):
    values: np.ndarray  # (subject, column)
    columns: list[Column]


def feature_set(name: str, data: Regional) -> Features:
    return load(FEATURE_SETS[name].code)(name, data)


def all_causal(name: str, data: Regional) -> Features:
    parts = [direct_influences("causal_direct", data), noise("noise_variance", data), noise("noise_spectrum", data)]
    return Features(np.hstack([part.values for part in parts]), [c for part in parts for c in part.columns])


def direct_influences(name: str, data: Regional) -> Features:
    return _directed(name, data.causal["influences"])


def influences_over_steps(name: str, data: Regional) -> Features:
    """The name ends in the number of steps."""
    return _directed(name, path_sum(data.causal["influences"], int(name[-1])))


def total_influences(name: str, data: Regional) -> Features:
    return _directed(name, total_influence(data.causal["influences"]))


def noise(name: str, data: Regional) -> Features:
    regions = np.arange(data.causal[name].shape[1])
    return Features(data.causal[name], _columns(name, regions, regions))


def correlations(name: str, data: Regional) -> Features:
    return _by_pair(name, covariance.correlation, data.scans)


def partial_correlations(name: str, data: Regional) -> Features:
    return _by_pair(name, covariance.partial_correlation, data.scans)


def shrunk_correlations(name: str, data: Regional) -> Features:
    """The tangent space depends on the training subjects, so each fold maps these into its own."""
    return _by_pair(name, covariance.shrunk_correlation, data.scans)


def _directed(name: str, influences: np.ndarray) -> Features:
    """Self-loops and pairs outside the skeleton, which are 0 for everyone, get no column."""
    targets, sources = np.nonzero(influences.any(axis=0) & ~np.eye(influences.shape[1], dtype=bool))
    return Features(influences[:, targets, sources], _columns(name, sources, targets))


def _by_pair(name: str, measure: Callable[[np.ndarray], np.ndarray], scans: SeriesSet) -> Features:
    targets, sources = np.tril_indices(scans.series[0].shape[1], k=-1)
    return Features(covariance.pair_features(measure, scans), _columns(name, sources, targets))


def _columns(name: str, sources: np.ndarray, targets: np.ndarray) -> list[Column]:
    return [(name, source, target) for source, target in zip(sources.tolist(), targets.tolist(), strict=True)]
