"""The test of patients against controls that edges, networks and maps share."""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import block_array, csr_array

from fmridx.biomarkers.skew import discounted, group_moments
from fmridx.scores.nuisance import ACQUISITION, varying_columns
from fmridx.stats.covariates import encode
from fmridx.stats.multiple import fdr, permutation_p
from fmridx.stats.shuffles import shuffled_rows
from fmridx.stats.ttest import two_sided_p
from fmridx.stats.welch import Design, Welch, z_score
from fmridx.threads import parallel, progress

SUBJECTS_PER_TERM = 10
_SHUFFLES_AT_ONCE, _COLUMNS_AT_ONCE = 500, 256


def nuisance(subjects: pd.DataFrame, covariates: list[str]) -> np.ndarray:
    """(subject, term): the site, the covariates and the acquisition; curved too, in a large enough cohort."""
    plain = encode(subjects, ["site", *covariates, *ACQUISITION]).to_numpy()
    curved = list(varying_columns(subjects, covariates).values())
    affordable = SUBJECTS_PER_TERM * sum(terms.shape[1] for terms in curved) <= len(subjects)
    return np.column_stack([plain, *curved]) if affordable else plain


class Comparison(NamedTuple):
    table: pd.DataFrame  # a row for each column: effect_size, t, p, p_fdr, p_permutation
    signs: csr_array  # (labelling, column), the true labels first: 1 or -1 where z passes the threshold


class _Extremes(NamedTuple):
    largest: np.ndarray  # (labelling,) |z|
    signs: csr_array


class GroupTest:
    """Welch's test, adjusted for (subject, term) `terms`, and the shuffles that correct it."""

    def __init__(self, subjects: pd.DataFrame, terms: np.ndarray, shuffles: int, seed: int) -> None:
        self.design = Design(subjects["label"].to_numpy(), pd.factorize(subjects["family"])[0], terms)
        self.rows = shuffled_rows(subjects, shuffles, seed)
        self.observed = Welch(self.design, np.arange(len(subjects))[None])

    def warn_if_impossible(self, cohort: str) -> None:
        if not self.observed.regressor.any():
            warnings.warn(
                f"The groups of {cohort} cannot be compared after adjustment, so every adjusted p of its biomarkers is "
                "1: the site, a covariate or the acquisition tells them apart, or too few subjects are left.",
                stacklevel=2,
            )

    def __call__(self, X: np.ndarray, threshold: float = np.inf, dependent: bool = False) -> Comparison:
        """Test each column of (subject, column) values. Effects are patients minus controls.

        `p_permutation` is family-wise: the share of shuffles in which any column has as small a p, once the skew
        that shuffles lack is discounted.
        `dependent` chooses the FDR that holds under any dependence between the columns.
        """
        with parallel() as threaded:
            pieces = np.split(X, range(_COLUMNS_AT_ONCE, X.shape[1], _COLUMNS_AT_ONCE), axis=1)
            residuals = list(threaded(self.design.residuals, pieces))
            t, freedom = np.concatenate(list(threaded(self.observed, residuals)), axis=-1)[:, 0]
            effect_size = np.concatenate(list(threaded(self._effect_size, residuals, pieces)))
            moments = np.concatenate(list(threaded(partial(group_moments, self.design), residuals)), axis=-1)
            largest, signs = [], []
            batches = np.split(self.rows, range(_SHUFFLES_AT_ONCE, len(self.rows), _SHUFFLES_AT_ONCE))
            for rows in progress(batches, "Shuffling the groups"):
                found = list(threaded(partial(_extremes, Welch(self.design, rows, np.float32), threshold), residuals))
                largest.append(np.max([piece.largest for piece in found], axis=0))
                signs.append(block_array([[piece.signs for piece in found]]))
        z, p = z_score(t, freedom), two_sided_p(t, freedom)
        size = discounted(z, self.design, moments) * (1 - 1e-4)  # float32 must not break ties
        family_wise = permutation_p(size, np.concatenate(largest))
        table = pd.DataFrame(
            {"effect_size": effect_size, "t": t, "p": p, "p_fdr": fdr(p, dependent), "p_permutation": family_wise}
        )
        return Comparison(table, block_array([[part] for part in [_signs(z[None], threshold), *signs]], format="csr"))

    def t(self, X: np.ndarray) -> np.ndarray:
        """(column,) with no shuffles."""
        return self.observed(self.design.residuals(X))[0][0]

    def _effect_size(self, residuals: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Cohen's d: the adjusted difference over the standard deviation that is left."""
        present, regressor = ~np.isnan(X), self.design.unexplained(self.design.labels)
        difference = regressor @ residuals / np.maximum(regressor**2 @ present, 1e-12)
        left = np.sum((residuals - np.outer(regressor, difference) * present) ** 2, axis=0)
        freedom = np.maximum(present.sum(axis=0) - self.design.basis.shape[1] - 1, 0)
        return difference * np.sqrt(freedom / np.maximum(left, 1e-12))


class GroupTests:
    """The adjusted test and the unadjusted one, side by side."""

    def __init__(self, subjects: pd.DataFrame, covariates: list[str], shuffles: int, seed: int) -> None:
        self.adjusted = GroupTest(subjects, nuisance(subjects, covariates), shuffles, seed)
        self.unadjusted = GroupTest(subjects, np.zeros((len(subjects), 0)), shuffles, seed)

    def __call__(
        self, X: np.ndarray, threshold: float = np.inf, dependent: bool = False, allowed: np.ndarray | None = None
    ) -> Comparison:
        """The table also has each group's mean, and `unadjusted_` columns. The signs are the adjusted test's.

        That test takes `allowed` in place of X, if the values need an adjustment of their own.
        """
        labels = self.adjusted.design.labels
        adjusted, signs = self.adjusted(X if allowed is None else allowed, threshold, dependent)
        groups = {"control_mean": X[labels == 0], "patient_mean": X[labels == 1]}
        means = pd.DataFrame({name: pd.DataFrame(values).mean() for name, values in groups.items()})
        unadjusted = self.unadjusted(X, dependent=dependent).table.add_prefix("unadjusted_")
        return Comparison(pd.concat([means, adjusted, unadjusted], axis=1), signs)


def _extremes(test: Welch, threshold: float, residuals: np.ndarray) -> _Extremes:
    """z is slow to compute and never beyond t, so it is left at 0 wherever t is too small to matter."""
    t, freedom = test(residuals)
    size, z = np.abs(t), np.zeros_like(t)
    if size.size:
        peak = np.arange(len(t)), size.argmax(axis=1)
        matters = np.flatnonzero(size >= 0.99 * np.minimum(z_score(size[peak], freedom[peak]), threshold)[:, None])
        z.flat[matters] = z_score(t.flat[matters], freedom.flat[matters])
    return _Extremes(np.abs(z).max(axis=1, initial=0), _signs(z, threshold))


def _signs(z: np.ndarray, threshold: float) -> csr_array:
    beyond = np.flatnonzero(np.abs(z) > threshold)
    return csr_array((np.sign(z.flat[beyond]).astype(np.int8), np.unravel_index(beyond, z.shape)), shape=z.shape)
