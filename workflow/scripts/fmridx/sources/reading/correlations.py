"""Ready-made correlation matrices."""

import numpy as np

from fmridx.errors import InputError
from fmridx.files import PathLike
from fmridx.sources.reading.formats import read_numbers
from fmridx.sources.reading.matrices import RegionValues, checked_names, without_labels

ROUNDING = 0.011  # what two decimals can hide
LEAST_CAP = 2.5  # the z of an r just under 0.99
LARGEST_Z = 5  # an r of 0.9999; larger values are z-scores, covariances or counts


def read_correlations(path: PathLike, layout: str) -> RegionValues:
    """A matrix of Pearson's r with a unit diagonal, from r or Fisher's z, whole or as one triangle."""
    numbers = read_numbers(path)
    layout, numbers = numbers.layout or layout, without_labels(numbers)
    values, names = numbers.values.copy(), checked_names(path, numbers.column_names or numbers.row_names)
    if len(values) != values.shape[1]:
        raise InputError(
            f"{path} has {len(values)} rows and {values.shape[1]} columns, so it is no correlation matrix. "
            "Save the whole square or, if these are series, remove the cohort's `layout`."
        )
    diagonal = np.diag(values).copy()
    np.fill_diagonal(values, 0)
    values = _symmetric(path, values)
    empty = ~np.nan_to_num(values).any(axis=0)
    present = np.ix_(~empty, ~empty)
    if np.isnan(values[present]).any():
        row, column = np.flatnonzero(~empty)[np.argwhere(np.isnan(values[present]))[0]] + 1
        raise InputError(f"{path}: row {row} of column {column} is missing. Only a whole region may be missing.")
    if layout == "correlation":
        _check_pearson(path, values[present], diagonal[~empty])
    else:
        _check_fisher(path, values[present], diagonal[~empty])
    correlations = np.full(values.shape, np.nan)
    pairs = np.tanh(values[present]) if layout == "fisher_z" else values[present].clip(-1, 1)
    correlations[present] = pairs + np.eye(len(pairs))
    return RegionValues(correlations, names)


def _symmetric(path: PathLike, values: np.ndarray) -> np.ndarray:
    """The whole matrix, if one triangle is left blank or 0."""
    lower, upper = np.tril(values), np.triu(values).T
    given = [half for half in (lower, upper) if np.nan_to_num(half).any()] or [lower]
    if not np.allclose(given[0], given[-1], rtol=1e-3, atol=1e-3, equal_nan=True):
        raise InputError(
            f"{path} is not symmetric, so it is no correlation matrix. If these are series, remove the cohort's "
            "`layout`."
        )
    return given[0] + given[0].T


def _check_pearson(path: PathLike, pairs: np.ndarray, diagonal: np.ndarray) -> None:
    """The diagonal of r is 1, 0 or blank. That of z is infinite or capped, and that of a covariance varies."""
    diagonal = np.nan_to_num(diagonal)
    if np.abs(pairs).max(initial=0) > 1 + ROUNDING or (diagonal.any() and (np.abs(diagonal - 1) > ROUNDING).any()):
        raise InputError(
            f"{path} does not hold correlations, which lie between -1 and 1, with 1 or 0 on the diagonal. Set "
            "`layout: fisher_z` if they are Fisher-transformed, or divide a covariance by its regions' deviations."
        )


def _check_fisher(path: PathLike, pairs: np.ndarray, diagonal: np.ndarray) -> None:
    largest, ones = np.abs(pairs).max(initial=0), np.allclose(diagonal, 1, atol=ROUNDING)
    if ones and 0 < largest <= 1:
        raise InputError(f"{path} has 1 on its diagonal and nothing larger, so it holds r. Set `layout: correlation`.")
    if largest > LARGEST_Z or (not ones and ((diagonal > 0) & (diagonal < LEAST_CAP)).any()):
        raise InputError(f"{path} holds covariances, z-scores or counts, and not Fisher's z. Save r, or arctanh(r).")
