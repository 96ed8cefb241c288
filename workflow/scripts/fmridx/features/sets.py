"""The table of feature sets that come from region series."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from fmridx.features import covariance
from fmridx.features.causal import path_sum, total_influence
from fmridx.threads import parallel

Column = tuple[str, int, int]  # feature, source region, target region


class Regional(NamedTuple):
    """What the feature sets are made from. A part that none of those asked for needs may be empty."""

    series: list[np.ndarray]  # (time, region) for each subject
    causal: Mapping[str, np.ndarray]  # influences, noise_variance and noise_spectrum, by subject


class Features(NamedTuple):
    values: np.ndarray  # (subject, column)
    columns: list[Column]


def _directed(name: str, influences: np.ndarray) -> Features:
    """Self-loops and pairs outside the skeleton, which are 0 for everyone, get no column."""
    targets, sources = np.nonzero(influences.any(axis=0) & ~np.eye(influences.shape[1], dtype=bool))
    return Features(influences[:, targets, sources], _columns(name, sources, targets))


def _by_region(name: str, values: np.ndarray) -> Features:
    regions = np.arange(values.shape[1])
    return Features(values, _columns(name, regions, regions))


def _by_pair(name: str, measure: Callable[[np.ndarray], np.ndarray], series: list[np.ndarray]) -> Features:
    targets, sources = np.tril_indices(series[0].shape[1], k=-1)
    with parallel() as threaded:
        return Features(np.array(list(threaded(measure, series))), _columns(name, sources, targets))


def _columns(name: str, sources: np.ndarray, targets: np.ndarray) -> list[Column]:
    return [(name, source, target) for source, target in zip(sources.tolist(), targets.tolist(), strict=True)]


def _joined(names: list[str], data: Regional) -> Features:
    parts = [feature_set(name, data) for name in names]
    return Features(np.hstack([part.values for part in parts]), [c for part in parts for c in part.columns])


FEATURE_SETS: dict[str, Callable[[str, Regional], Features]] = {
    "causal": lambda _, data: _joined(["causal_direct", "noise_variance", "noise_spectrum"], data),
    "causal_direct": lambda name, data: _directed(name, data.causal["influences"]),
    "causal_2": lambda name, data: _directed(name, path_sum(data.causal["influences"], 2)),
    "causal_3": lambda name, data: _directed(name, path_sum(data.causal["influences"], 3)),
    "causal_total": lambda name, data: _directed(name, total_influence(data.causal["influences"])),
    "noise_variance": lambda name, data: _by_region(name, data.causal[name]),
    "noise_spectrum": lambda name, data: _by_region(name, data.causal[name]),
    "correlation": lambda name, data: _by_pair(name, covariance.correlation, data.series),
    "partial_correlation": lambda name, data: _by_pair(name, covariance.partial_correlation, data.series),
    # The tangent space itself depends on the training subjects, so each fold maps these into it.
    "tangent": lambda name, data: _by_pair(name, covariance.shrunk_correlation, data.series),
}


def feature_set(name: str, data: Regional) -> Features:
    return FEATURE_SETS[name](name, data)
