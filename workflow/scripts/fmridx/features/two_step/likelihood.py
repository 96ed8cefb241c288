"""The two terms of a scan's negative mean log-likelihood (Eq. 5), each with its gradient in B.

Both take W = I - B as an (m, m) array, and leave out the rows and columns of empty regions.
"""

import numpy as np

from fmridx.features.two_step.scans import Scan
from fmridx.features.two_step.splines import entropy_and_score


def noise_entropy(demixing: np.ndarray, scan: Scan) -> tuple[float, np.ndarray]:
    """The sum over regions of the entropy of u = W x."""
    score = demixing @ scan.values
    entropy = entropy_and_score(score, scan.present)
    return entropy, -(score @ scan.values.T)


def contraction(demixing: np.ndarray, present: np.ndarray) -> tuple[float, np.ndarray]:
    """-log |det W|."""
    kept = np.outer(present, present)
    demixing = np.where(kept, demixing, np.eye(len(present)))
    return -np.linalg.slogdet(demixing)[1], np.linalg.inv(demixing).T * kept
