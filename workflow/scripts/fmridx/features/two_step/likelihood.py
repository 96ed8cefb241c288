"""The two terms of a scan's negative mean log-likelihood (Eq. 5), each with its gradient in B.

Both take W = I - B as an (m, m) array, work in its precision, and leave out the rows and columns of empty regions.
"""

import numpy as np
from scipy.linalg import get_lapack_funcs

from fmridx.features.two_step.scans import Scan
from fmridx.features.two_step.splines import entropy_and_score


def noise_entropy(demixing: np.ndarray, scan: Scan) -> tuple[float, np.ndarray]:
    """The sum over regions of the entropy of u = W x."""
    score = demixing @ scan.values
    entropy = entropy_and_score(score, scan.present)
    return entropy, -(score @ scan.values.T)


def contraction(demixing: np.ndarray, present: np.ndarray) -> tuple[float, np.ndarray]:
    """-log |det W|."""
    identity = np.eye(len(present), dtype=demixing.dtype)
    kept = np.outer(present, present)
    factorise, solve = get_lapack_funcs(("getrf", "getrs"), [demixing])  # one factorisation serves both results
    factors, pivots, _ = factorise(np.where(kept, demixing, identity).T, overwrite_a=True)
    log_determinant = float(np.log(np.abs(factors.diagonal()), dtype=float).sum())
    return -log_determinant, solve(factors, pivots, identity.T, overwrite_b=True)[0] * kept
