"""The first repeat's prepared folds, kept small, so that the shuffles and subsets need not prepare them again.

Mapping every subject into a fold's tangent space is most of a linear model's work. Such a model sees only the inner
products of the rows, and a (subject, subject) factor of those can stand in for thousands of columns.
"""

from dataclasses import replace

import numpy as np

from fmridx.files import digest
from fmridx.methods.analysis import Analysis
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.model import Preparation
from fmridx.predictions.splits import Split

MOST_COPIES = 4  # all folds' factors may take as much room as this many copies of the features


def condense(analysis: Analysis, prepared: Dataset, split: Split) -> dict[str, np.ndarray]:
    """This fold's entries for `Dataset.condensed`, if they are worth keeping."""
    if split.repeat or not analysis.learner.batched or analysis.design.new_site:
        return {}
    n = len(prepared.subjects)
    return {
        _key(name, split): _factor(X)
        for name, X in prepared.features.items()
        if FEATURE_SETS[name].one_scale and analysis.design.fits(n, analysis.settings) * n <= MOST_COPIES * X.shape[1]
    }


def prepare(analysis: Analysis, data: Dataset, split: Split) -> Dataset:
    """Every row after the fold's steps, but condensed where the data have that ready."""
    ready = {
        name: data.condensed[key].astype(float)
        for name in data.features
        if (key := _key(name, split)) in data.condensed
    }
    rest = replace(data, features={name: X for name, X in data.features.items() if name not in ready})
    prepared = Preparation.fit_transform(analysis, rest, split.prepared_on)[1].features | ready
    return replace(data, features={name: prepared[name] for name in data.features})


def _factor(X: np.ndarray) -> np.ndarray:
    """Z with Z Zᵀ = X Xᵀ."""
    products = X @ X.T
    return np.linalg.cholesky(products + (1e-12 * np.trace(products) or 1e-30) * np.eye(len(X))).astype(np.float32)


def _key(name: str, split: Split) -> str:
    return f"{name}-{digest(split.prepared_on.tolist())}"
