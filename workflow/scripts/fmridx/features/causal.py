"""Features that follow from influence matrices B, where B[j, k] is the influence of region k on region j."""

from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step.scans import as_scan
from fmridx.series import SeriesSet

USUAL_TR = 2.0  # seconds, where a scan's own is unknown


def causal_features(scans: SeriesSet, influences: np.ndarray) -> dict[str, np.ndarray]:
    """The influences and both noise features, each with one entry a subject."""
    return {
        "influences": influences,
        "noise_variance": noise_variance(scans.series, influences),
        "noise_spectrum": noise_curvature(scans.series, influences, np.nan_to_num(scans.trs, nan=USUAL_TR).tolist()),
    }


def path_sum(influences: np.ndarray, steps: int) -> np.ndarray:
    """B + B² + ... + B^steps, for (..., m, m) influences."""
    total = influences
    for _ in range(steps - 1):
        total = influences + influences @ total
    return total


def total_influence(influences: np.ndarray) -> np.ndarray:
    """(I - B)⁻¹ B, the sum over paths of every length, for (..., m, m) influences."""
    return np.linalg.solve(np.eye(influences.shape[-1]) - influences, influences)


def noise(series: np.ndarray, influences: np.ndarray) -> np.ndarray:
    """u = x - B x for one subject's standardised (time, m) series; NaN for an empty region."""
    scan = as_scan(series)
    return np.where(scan.present, (scan.values - influences @ scan.values).T, np.nan)


def noise_variance(series: Sequence[np.ndarray], influences: np.ndarray) -> np.ndarray:
    """The (n, m) variance of each subject's noise in each region."""
    return np.array([noise(x, b).var(axis=0) for x, b in zip(series, influences, strict=True)])


def noise_curvature(series: Sequence[np.ndarray], influences: np.ndarray, trs: Sequence[float]) -> np.ndarray:
    """The (n, m) coefficient of f² in a quadratic fitted to the noise's power spectrum; `trs` in seconds."""
    return np.array([_curvature(noise(x, b), tr) for x, b, tr in zip(series, influences, trs, strict=True)])


def _curvature(u: np.ndarray, tr: float) -> np.ndarray:
    """Fit the one-sided periodogram (power per Hz) of (time, m) `u`, strictly between 0 Hz and Nyquist."""
    inner = slice(1, (len(u) + 1) // 2)
    hertz = np.fft.rfftfreq(len(u), tr)[inner]
    power = 2 * tr / len(u) * np.abs(np.fft.rfft(u, axis=0)[inner]) ** 2
    return np.linalg.pinv(np.vander(hertz, 3))[0] @ power
