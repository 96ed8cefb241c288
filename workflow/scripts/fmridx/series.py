"""The region series of several subjects, from which all region features are made."""

from dataclasses import dataclass, field

import numpy as np

from fmridx.stats.scaling import standardise


@dataclass(frozen=True)
class SeriesSet:
    # Each subject's (time, region), with NaN columns for empty regions, or else a ready-made correlation matrix.
    series: list[np.ndarray]
    trs: list[float]  # each subject's repetition time in seconds, or NaN
    # When each subject's rows were taken, in volumes, with gaps where some were dropped. Empty if none has a gap.
    times: list[np.ndarray] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "SeriesSet":
        times = [self.times[row] for row in rows] if self.times else []
        return SeriesSet([self.series[row] for row in rows], [self.trs[row] for row in rows], times)

    def reordered(self, regions: list[int]) -> "SeriesSet":
        series = [
            one[np.ix_(regions, regions)] if is_correlation_matrix(one) else one[:, regions] for one in self.series
        ]
        return SeriesSet(series, self.trs, self.times)

    @property
    def has_matrices(self) -> bool:
        """Whether some subject has only a matrix, so that no feature can use time."""
        return any(map(is_correlation_matrix, self.series))


def is_correlation_matrix(values: np.ndarray) -> bool:
    """Whether an array is square, symmetric and 1 on its diagonal, empty regions aside. No series is."""
    return (
        values.shape[0] == values.shape[1]
        and np.allclose(np.nan_to_num(np.diag(values), nan=1), 1)
        and np.allclose(values, values.T, atol=1e-6, equal_nan=True)
    )


def correlation_matrix(values: np.ndarray) -> np.ndarray:
    """A subject's (region, region) correlations, ready-made or from series. An empty region's are NaN."""
    if is_correlation_matrix(values):
        return values
    present = np.ptp(values, axis=0) > 0
    scaled, matrix = standardise(values[:, present]), np.full((len(present), len(present)), np.nan)
    matrix[np.ix_(present, present)] = scaled.T @ scaled / len(scaled)
    return matrix
