"""Features that follow from influence matrices B, where B[j, k] is the influence of region k on region j."""

from collections.abc import Sequence

import numpy as np

from fmridx.features.two_step.scans import as_scan
from fmridx.series import SeriesSet

SEGMENT = 20  # volumes over which the spectrum is taken, whatever the scan's length


def causal_features(scans: SeriesSet, influences: np.ndarray) -> dict[str, np.ndarray]:
    """The influences and both noise features, each with one entry a subject."""
    return {
        "influences": influences,
        "noise_variance": noise_variance(scans.series, influences),
        "noise_spectrum": noise_curvature(scans.series, influences, scans.times),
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


def noise_curvature(
    series: Sequence[np.ndarray], influences: np.ndarray, times: Sequence[np.ndarray] | None = None
) -> np.ndarray:
    """The (n, m) coefficient of f² in a quadratic fitted to the noise's power spectrum.

    f is in cycles a volume, so no stated repetition time enters. `times` are as in `SeriesSet`.
    """
    times = times or [np.arange(len(x)) for x in series]
    frequencies = np.arange(1, SEGMENT // 2) / SEGMENT
    fit = np.linalg.pinv(np.vander(frequencies, 3))[0]
    spectra = (_spectrum(noise(x, b), t, frequencies) for x, b, t in zip(series, influences, times, strict=True))
    return np.array([fit @ power for power in spectra])


def _spectrum(u: np.ndarray, times: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """(frequency, m): the one-sided periodogram to be expected of SEGMENT unbroken volumes of (time, m) `u`.

    This is Bartlett's estimate, -4 Σₖ (1 - k / SEGMENT) cos(2π f k) g(k), from the semivariance g at each lag k.
    Unlike a covariance, g needs no mean, whose error would depend on the scan's length.
    """
    lags = np.arange(1, SEGMENT)
    weights = -4 * (1 - lags / SEGMENT) * np.cos(2 * np.pi * np.outer(frequencies, lags))
    return weights @ np.array([_semivariance(u, times, lag) for lag in lags.tolist()])


def _semivariance(u: np.ndarray, times: np.ndarray, lag: int) -> np.ndarray:
    """Half the mean squared difference between volumes that were taken `lag` apart; with none, the variance."""
    _, earlier, later = np.intersect1d(times + lag, times, assume_unique=True, return_indices=True)
    return ((u[later] - u[earlier]) ** 2).mean(axis=0) / 2 if len(later) else u.var(axis=0)
