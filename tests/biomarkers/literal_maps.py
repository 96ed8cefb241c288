"""ReHo and fALFF, one voxel at a time, as their papers define them."""

import numpy as np
from scipy import signal, stats


def reho(scan, mask):
    values = []
    for x, y, z in np.argwhere(mask):
        cube = np.s_[max(x - 1, 0) : x + 2, max(y - 1, 0) : y + 2, max(z - 1, 0) : z + 2]
        series = scan[cube][mask[cube]]
        series = series[np.ptp(series, axis=1) > 0]
        judges, n = series.shape
        if judges < 2 or np.ptp(scan[x, y, z]) == 0:
            values.append(np.nan)
            continue
        totals = stats.rankdata(series, axis=1).sum(axis=0, dtype=float)
        values.append(12 * np.sum((totals - totals.mean()) ** 2) / (judges**2 * (n**3 - n)))
    return np.array(values)


def falff(scan, mask, tr):
    values = []
    for series in scan[mask].astype(float):
        hertz, power = signal.periodogram(series, 1 / tr, detrend="linear", return_onesided=False)
        once = np.arange(1, len(series) // 2 + 1)
        hertz, amplitude = np.abs(hertz[once]), np.sqrt(power[once])
        low = amplitude[(hertz >= 0.01) & (hertz <= 0.08)].sum()
        values.append(low / amplitude.sum() if np.ptp(series) else np.nan)
    return np.array(values)
