"""Flaws in a run's (time, n) signals that would make all of them correlate, or that a feature cannot bear."""

import numpy as np

from fmridx.errors import InputError

MARGIN = 5  # volumes' worth of variance, since a short run's share is uncertain
MOST_BY_CHANCE = 0.6  # of the variance; a drift that is no parabola leaves a smooth rest too
FILTERED = 0.003  # the power at fast frequencies, over that at slow ones
BRIGHT = 10  # signals whose mean is this many standard deviations still have the scanner's intensity


def drift_share(signals: np.ndarray) -> float:
    """The share of a typical signal's variance that follows a parabola in time, less what its smoothness explains."""
    centred = signals[:, np.ptp(signals, axis=0) > 0]
    if not centred.size:
        return 0.0
    centred = centred - centred.mean(axis=0)
    parabolas, _ = np.linalg.qr(np.vander(np.linspace(-1, 1, len(centred)), 3))
    rest = centred - parabolas @ (parabolas.T @ centred)
    left = np.median((rest**2).sum(axis=0) / (centred**2).sum(axis=0))
    # In smooth noise, (1 + r) / (1 - r) volumes count as one, and each term of the parabola takes one such share.
    r = np.median((rest[1:] * rest[:-1]).sum(axis=0) / np.maximum((rest**2).sum(axis=0), np.finfo(float).tiny))
    return float(1 - left - min((2 * (1 + r) / (1 - r) + MARGIN) / len(centred), MOST_BY_CHANCE))


def spike_share(signals: np.ndarray) -> float:
    """The largest share of a typical signal's variance that one volume holds."""
    varying = signals[:, (signals != signals[:1]).any(axis=0)]
    if not varying.size:
        return 0.0
    squares = (varying - varying.mean(axis=0)) ** 2
    return float(np.median(squares / squares.sum(axis=0), axis=1).max())


def is_low_passed(signals: np.ndarray, tr: float) -> bool:
    """Whether a typical signal has next to nothing above the usual band. Scanner noise leaves a few percent there."""
    varying, hertz = signals[:, np.ptp(signals, axis=0) > 0], np.fft.rfftfreq(len(signals), tr)
    slow, fast = (hertz >= 0.01) & (hertz <= 0.08), (hertz > 0.125) & (hertz < 0.3)
    if not (varying.size and slow.any() and fast.any()):
        return False
    power = np.abs(np.fft.rfft((varying - varying.mean(axis=0)) * np.hanning(len(varying))[:, None], axis=0)) ** 2
    return bool(np.median(np.median(power[fast], axis=0) / power[slow].mean(axis=0)) < FILTERED)


def refuse_blank_volumes(path: str, signals: np.ndarray, times: np.ndarray) -> None:
    """A volume of zeros is harmless among centred signals, but among bright ones it outweighs all the others."""
    blank = ~signals.any(axis=1)
    if blank.any() and (rest := signals[~blank]).size and np.abs(rest.mean(axis=0)).sum() > BRIGHT * rest.std(0).sum():
        raise InputError(
            f"{path}: volume {times[blank][0] + 1} holds only zeros. "
            "Restore it, or cut it from the run and its confounds."
        )
