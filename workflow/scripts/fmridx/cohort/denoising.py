"""Detrending, filtering, confound regression and scrubbing. Without gaps, this equals nilearn's `signal.clean`."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fmridx.cohort.confounds import Confounds
from fmridx.errors import InputError
from fmridx.sources.listing import Run, Settings

ORDER = 5  # of the Butterworth filter
PADDING = 33  # the most volumes that the filter adds at each end of a run
LEAST_FREEDOM = 3  # degrees of freedom that a run must keep; with fewer, every correlation is near 1 or -1


@dataclass(frozen=True)
class Band:
    """The filter's edges in Hz, or None where it has none."""

    high_pass: float | None
    low_pass: float | None
    tr: float | None

    @classmethod
    def of(cls, settings: Settings, tr: float | None) -> "Band":
        """A low-pass at or above the Nyquist frequency removes nothing."""
        high_pass, low_pass = settings["high_pass"] or None, settings["low_pass"] or None
        return cls(high_pass, None if low_pass and tr and low_pass >= 0.5 / tr else low_pass, tr)

    @property
    def edges(self) -> list[float]:
        return [edge for edge in (self.high_pass, self.low_pass) if edge]

    @property
    def share(self) -> float:
        """The share of all frequencies that passes, and so of a run's degrees of freedom."""
        return 2 * self.tr * ((self.low_pass or 0.5 / self.tr) - (self.high_pass or 0)) if self.tr else 1


def freedom(run: Run, confounds: Confounds, kept: np.ndarray, settings: Settings) -> float:
    """The degrees of freedom that denoising leaves to the kept volumes. Refuses settings that cannot be applied."""
    try:
        left = _freedom(run, confounds, kept, settings)
    except InputError as error:
        raise InputError(f"{error} Or set {_remedy(run, confounds, kept, settings)}.") from None
    band = Band.of(settings, run.tr)
    if band.edges and run.tr is None:
        raise InputError(
            f"{run.path} has no known repetition time, which filtering needs. Set `tr` in the sheet or the cohort."
        )
    if band.share <= 0:
        raise InputError(f"{run.path}: no frequency passes the filter. Lower `denoise.high_pass`.")
    return left


def _freedom(run: Run, confounds: Confounds, kept: np.ndarray, settings: Settings) -> float:
    band = Band.of(settings, run.tr)
    regressors = confounds.regressors(settings, kept)
    varying = np.count_nonzero(np.ptp(regressors, axis=0)) if len(kept) else 0
    trend = 0 if band.high_pass else 2  # a high-pass has taken the mean and the slope already
    return len(kept) * band.share - varying - settings["global_signal"] - trend


def _remedy(run: Run, confounds: Confounds, kept: np.ndarray, settings: Settings) -> str:
    """A setting under which this run can be used."""
    for strategy in ("simple", "motion", "none") if confounds.names_motion else ("all", "none"):
        with suppress(InputError):
            if _freedom(run, confounds, kept, settings | {"strategy": strategy}) >= LEAST_FREEDOM:
                return f"`denoise: {{strategy: {strategy}}}`"
    return "the cohort's `denoise: false`"


def denoise(
    signals: np.ndarray, mean_signal: np.ndarray, kept: np.ndarray, run: Settings, settings: Settings
) -> np.ndarray:
    """(time, n) signals -> (kept time, n). `mean_signal` serves if the confounds lack a global signal.

    Only the kept volumes are ever read, so a scrubbed spike cannot spread through the filter.
    """
    confounds, band = Confounds(run["confounds"], len(signals)), Band.of(settings, run["tr"])
    regressors = confounds.regressors(settings, kept)
    if settings["global_signal"]:
        regressors = np.column_stack([regressors, confounds.global_signal(kept, mean_signal)])
    nuisance = _basis(_filter(regressors, kept, band), regressors)

    def clean(values: np.ndarray) -> np.ndarray:
        filtered = _filter(values, kept, band)
        return filtered - nuisance @ (nuisance.T @ filtered)

    signals = signals[kept]
    signals -= signals[0].copy()  # so that a constant voxel stays exactly 0
    signals -= signals.mean(axis=0)
    if signals.shape[1] > len(kept):  # every step is linear, so one matrix serves for many voxels
        return clean(np.eye(len(kept))).astype(signals.dtype) @ signals
    return np.where(np.isnan(signals), np.nan, clean(np.nan_to_num(signals))).astype(signals.dtype)


def _filter(values: np.ndarray, times: np.ndarray, band: Band) -> np.ndarray:
    """Detrend and filter the (time, n) values that were taken at these volumes.

    Gaps are bridged by straight lines. Splines overshoot in long ones, and the filter passes that to their neighbours.
    """
    if not band.edges or not values.size:
        return _detrend(values, times)
    from scipy.interpolate import make_interp_spline  # slow to import, and most cohorts come denoised
    from scipy.signal import butter, sosfiltfilt

    span = np.arange(times[0], times[-1] + 1)
    whole = make_interp_spline(times, values, k=1)(span) if len(span) > len(times) else values
    kind = "bandpass" if len(band.edges) == 2 else "highpass" if band.high_pass else "lowpass"
    sections = butter(ORDER, np.squeeze(band.edges) * 2 * band.tr, kind, output="sos")
    padding = None if len(span) > PADDING else len(span) - 1
    return sosfiltfilt(sections, _detrend(whole, span), axis=0, padlen=padding)[times - times[0]]


def _detrend(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    line = times - times.mean()
    return values - values.mean(axis=0) - np.outer(line, line @ values / (line @ line))


def _basis(filtered: np.ndarray, regressors: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the filtered regressors. A constant or a trend leaves only rounding errors."""
    centred = filtered - filtered.mean(axis=0)
    sizes = np.linalg.norm(centred, axis=0)
    left = sizes > 1e-10 * np.linalg.norm(regressors, axis=0)
    basis, weights, _ = np.linalg.svd(centred[:, left] / sizes[left], full_matrices=False)
    return basis[:, weights > 1e-10]
