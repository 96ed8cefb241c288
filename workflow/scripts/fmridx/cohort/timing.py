"""Which of a run's volumes count, and when they were taken."""

from dataclasses import dataclass

import numpy as np

from fmridx.cohort.confounds import Confounds
from fmridx.errors import InputError
from fmridx.sources.listing import Run, Settings
from fmridx.sources.reading.cells import number
from fmridx.sources.reading.spreadsheets import read_sheet

BETWEEN_RUNS = 1000  # volumes; far enough that nothing in one run is taken to follow on from another


@dataclass(frozen=True)
class Timing:
    acquired: int  # volumes, with those that another tool has deleted from the file
    dropped: list[int]

    @property
    def kept(self) -> np.ndarray:
        return np.delete(np.arange(self.acquired), self.dropped)

    def select(self, values: np.ndarray) -> np.ndarray:
        """The kept rows of a run's (time, n) values, whose file may lack the others already."""
        return values[self.kept] if self.dropped and len(values) == self.acquired else values


def join_times(runs: list[np.ndarray]) -> np.ndarray:
    """Each run's kept volumes on one time axis."""
    starts = np.cumsum([0, *(times[-1] + BETWEEN_RUNS for times in runs[:-1])])
    return np.concatenate([start + times for start, times in zip(starts, runs, strict=True)])


def _outliers(path: str) -> np.ndarray:
    """(time,) bool. An `exact_` column marks good volumes too, which XCP-D leaves out of one extra matrix."""
    table = read_sheet(path, ["framewise_displacement"])
    if table.problems:
        raise InputError(*table.problems)
    marks = [heading for heading in table.headings if heading and not heading.startswith("exact_")]
    return np.array([any(number(row[mark]) for mark in marks) for row in table.rows.values()], bool)


def find_timing(run: Run, confounds: Confounds, denoise: Settings | None, volumes: np.ndarray | None) -> Timing:
    """XCP-D either deletes its outliers or fills them in. Neither kind is data.

    `volumes` numbers the rows of a series from which another tool has deleted some.
    """
    if volumes is not None and not denoise and not run.outliers:
        return Timing(int(volumes[-1]) + 1, np.setdiff1d(np.arange(volumes[-1]), volumes).tolist())
    length = confounds.length
    dropped = _outliers(run.outliers) if run.outliers else np.zeros(length, bool)
    if length not in (len(dropped), np.count_nonzero(~dropped)):
        raise InputError(
            f"{run.outliers} marks {dropped.sum()} of {len(dropped)} volumes, but {run.path} has {length}. "
            "Restore both files as XCP-D wrote them."
        )
    if denoise and length < len(dropped):
        raise InputError(f"{run.path} was denoised and scrubbed by XCP-D. Set the cohort's `denoise: false`.")
    if denoise:
        dropped |= confounds.dropped(denoise["scrub"])
    return Timing(len(dropped), np.flatnonzero(dropped).tolist())
