"""A file's numbers as it holds them, before anyone knows which way time runs."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # (row, column), NaN where a cell is missing
    column_names: list[str] | None = None
    row_names: list[str] | None = None
    layout: str | None = None  # if the file's format fixes it
    tr: float | None = None  # seconds, if the file states it

    def transposed(self) -> "Numbers":
        return Numbers(self.values.T, self.row_names, self.column_names, tr=self.tr)


def label_row(values: np.ndarray) -> list[str] | None:
    """The first row as text, if it holds atlas labels: distinct whole numbers, above decimals or in order."""
    given = np.isfinite(values[0])
    labels, below = values[0, given], values[1:]
    if len(set(labels)) < max(len(labels), 2) or labels.min() < 0 or (labels % 1).any():
        return None
    in_order = (np.diff(labels) > 0).all() and (len(labels) > 9 or np.ptp(labels) < len(labels))
    if not in_order and not (below[np.isfinite(below)] % 1).any():
        return None
    return [f"{label:.0f}" if there else "" for label, there in zip(values[0], given, strict=True)]
