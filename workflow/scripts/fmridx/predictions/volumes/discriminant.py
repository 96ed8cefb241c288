"""The fitted diagonal LDA: each group's mean and the pooled variance, voxel by voxel."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass
class Discriminant:
    """Σ ((z - μ₀)² / c₀ - (z - μ₁)² / c₁) / 2σ², the score that `search` computes for many training sets at once."""

    means: np.ndarray  # (group, volume, voxel)
    precision: np.ndarray  # 1 / σ², or 0 for a voxel that does not vary
    stretch: np.ndarray  # each group's c

    @classmethod
    def fit(cls, volumes: np.ndarray, labels: np.ndarray, correction: bool) -> Self:
        """`volumes` is (subject, volume, voxel)."""
        means = np.array([volumes[labels == label].mean(axis=0, dtype=float) for label in (0, 1)])
        squares = sum((own - means[label]) ** 2 for own, label in zip(volumes, labels, strict=True))
        varies = squares > 1e-24 * (means**2).sum(axis=0)
        return cls(means, (len(labels) - 2) / np.where(varies, squares, np.inf), 1 + correction / np.bincount(labels))

    def scores(self, volumes: np.ndarray) -> np.ndarray:
        """A volume that a subject lacks is NaN, and adds nothing."""
        distances = [np.nansum((own - self.means) ** 2 * self.precision, axis=(1, 2)) for own in volumes]
        return np.reshape(distances, (-1, 2)) / self.stretch @ [0.5, -0.5]
