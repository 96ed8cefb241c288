"""Detrending, filtering, confound regression and scrubbing, by nilearn."""

import numpy as np

from fmridx.cohort.confounds import GLOBAL, Confounds
from fmridx.sources.listing import Settings

PADDING = 33  # volumes that the Butterworth filter adds at each end, unless the run is shorter


def band(settings: Settings, tr: float | None) -> tuple[float | None, float | None]:
    """The filter's edges in Hz. A low-pass at or above the Nyquist frequency removes nothing."""
    high_pass, low_pass = settings["high_pass"] or None, settings["low_pass"] or None
    return high_pass, None if low_pass and tr and low_pass >= 0.5 / tr else low_pass


def denoise(signals: np.ndarray, mean_signal: np.ndarray, run: Settings, settings: Settings) -> np.ndarray:
    """(time, n) signals -> (kept time, n). `mean_signal` serves if the confounds lack a global signal."""
    from nilearn.signal import clean  # takes seconds to import

    confounds = Confounds(run["confounds"], len(signals))
    regressors = confounds.regressors(settings)
    if settings["global_signal"]:
        regressors = np.column_stack([regressors, np.column_stack([confounds.columns(GLOBAL), mean_signal])[:, 0]])
    kept = confounds.kept(settings["scrub"])
    high_pass, low_pass = band(settings, run["tr"])
    # Every step is linear in the signals, so cleaning the identity gives one matrix for all of them.
    operator = clean(
        np.eye(len(signals)),
        confounds=regressors if regressors.size else None,
        sample_mask=kept if len(kept) < len(signals) else None,
        filter="butterworth" if high_pass or low_pass else False,
        high_pass=high_pass,
        low_pass=low_pass,
        t_r=run["tr"],
        standardize=None,
        extrapolate=False,
        butterworth__padlen=None if len(kept) > PADDING else len(kept) - 1,
    )
    return operator.astype(signals.dtype) @ (signals - signals.mean(axis=0))
