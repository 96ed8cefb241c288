"""The region series of several subjects, from which all region features are made."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class SeriesSet:
    series: list[np.ndarray]  # each subject's (time, region), with NaN columns for empty regions
    trs: list[float]  # each subject's repetition time in seconds, or NaN

    def take(self, rows: np.ndarray) -> "SeriesSet":
        return SeriesSet([self.series[row] for row in rows], [self.trs[row] for row in rows])
