"""The test of patients against controls that edges, networks and maps share."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import block_array, csr_array

from fmridx.stats.covariates import encode
from fmridx.stats.multiple import fdr, permutation_p
from fmridx.stats.shuffles import shuffled_rows
from fmridx.stats.ttest import two_sided_p
from fmridx.stats.welch import Design, Welch, z_score
from fmridx.threads import parallel, progress

ACQUISITION = ["time_points", "tr", "runs", "scrubbed", "empty_regions"]
_SHUFFLES_AT_ONCE, _COLUMNS_AT_ONCE = 500, 256


def nuisance_columns(covariates: list[str]) -> list[str]:
    """What an adjusted test allows for. A column that is the same for everyone changes nothing."""
    return list(dict.fromkeys(["site", *covariates, *ACQUISITION]))


class Comparison(NamedTuple):
    table: pd.DataFrame  # a row for each column: effect_size, t, p, p_fdr, p_permutation
    signs: csr_array  # (labelling, column), the true labels first: 1 or -1 where z passes the threshold


class _Extremes(NamedTuple):
    largest: np.ndarray  # (labelling,) |z|
    signs: csr_array


class GroupTest:
    """Welch's test, adjusted for the named columns of the subject table, and the shuffles that correct it."""

    def __init__(self, subjects: pd.DataFrame, adjust: list[str], shuffles: int, seed: int) -> None:
        families, nuisance = pd.factorize(subjects["family"])[0], encode(subjects, adjust).to_numpy()
        self.design = Design(subjects["label"].to_numpy(), families, nuisance)
        self.rows = shuffled_rows(subjects, shuffles, seed)
        self.observed = Welch(self.design, np.arange(len(subjects))[None])

    @property
    def possible(self) -> bool:
        """False if the adjusted columns, or one family, tell the groups apart. Every p is then 1."""
        return bool(self.observed.regressor.any())

    def __call__(self, X: np.ndarray, threshold: float = np.inf) -> Comparison:
        """Test each column of (subject, column) values. Effects are patients minus controls.

        `p_permutation` is family-wise: the share of shuffles in which any column has as small a p.
        """
        with parallel() as threaded:
            pieces = np.split(X, range(_COLUMNS_AT_ONCE, X.shape[1], _COLUMNS_AT_ONCE), axis=1)
            residuals = list(threaded(self.design.residuals, pieces))
            t, freedom = np.concatenate(list(threaded(self.observed, residuals)), axis=-1)[:, 0]
            effect_size = np.concatenate(list(threaded(self._effect_size, residuals, pieces)))
            largest, signs = [], []
            batches = np.split(self.rows, range(_SHUFFLES_AT_ONCE, len(self.rows), _SHUFFLES_AT_ONCE))
            for rows in progress(batches, "Shuffling the groups"):
                found = list(threaded(partial(_extremes, Welch(self.design, rows, np.float32), threshold), residuals))
                largest.append(np.max([piece.largest for piece in found], axis=0))
                signs.append(block_array([[piece.signs for piece in found]]))
        z, p = z_score(t, freedom), two_sided_p(t, freedom)
        family_wise = permutation_p(np.abs(z) * (1 - 1e-4), np.concatenate(largest))  # float32 must not break ties
        table = pd.DataFrame(
            {"effect_size": effect_size, "t": t, "p": p, "p_fdr": fdr(p), "p_permutation": family_wise}
        )
        return Comparison(table, block_array([[part] for part in [_signs(z[None], threshold), *signs]], format="csr"))

    def _effect_size(self, residuals: np.ndarray, X: np.ndarray) -> np.ndarray:
        """Cohen's d: the adjusted difference over the standard deviation that is left."""
        present, regressor = ~np.isnan(X), self.design.unexplained(self.design.labels)
        difference = regressor @ residuals / np.maximum(regressor**2 @ present, 1e-12)
        left = np.sum((residuals - np.outer(regressor, difference) * present) ** 2, axis=0)
        freedom = np.maximum(present.sum(axis=0) - self.design.basis.shape[1] - 1, 0)
        return difference * np.sqrt(freedom / np.maximum(left, 1e-12))


def _extremes(test: Welch, threshold: float, residuals: np.ndarray) -> _Extremes:
    z = z_score(*test(residuals))
    return _Extremes(np.abs(z).max(axis=1, initial=0), _signs(z, threshold))


def _signs(z: np.ndarray, threshold: float) -> csr_array:
    beyond = np.flatnonzero(np.abs(z) > threshold)
    return csr_array((np.sign(z.flat[beyond]).astype(np.int8), np.unravel_index(beyond, z.shape)), shape=z.shape)
