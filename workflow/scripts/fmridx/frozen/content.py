"""All that a frozen model learnt. The names of these classes and their fields are the file's format."""

from dataclasses import dataclass, field

import numpy as np

from fmridx.files import digest
from fmridx.predictions.extent import Extent
from fmridx.predictions.harmonise import Harmonise
from fmridx.predictions.learners.kernels import Linear
from fmridx.predictions.learners.volume_lda import VolumeRule
from fmridx.predictions.model import Model, Preparation
from fmridx.predictions.readouts import Calibration, SiteLevels
from fmridx.predictions.steps import Adjust, Impute
from fmridx.predictions.svm.machine import Machine, SVMRule
from fmridx.predictions.tangent import Tangent
from fmridx.predictions.volumes.discriminant import Discriminant
from fmridx.stats.scaling import Scaling


@dataclass
class Content:
    model: Model
    extent: Extent
    digests: np.ndarray  # of the training scans, sorted, so that they can be recognised
    row_digests: list[str] = field(default_factory=list)  # of a training table's rows, likewise
    columns: dict[str, list[str]] = field(default_factory=dict)  # of the feature sets that are matched by name
    two_step: dict[str, np.ndarray] = field(default_factory=dict)
    mask: np.ndarray | None = None
    affine: np.ndarray | None = None
    reference: np.ndarray | None = None  # the modes to which LLE's are aligned


def row_digests(table: np.ndarray) -> list[str]:
    """One for each row of a feature table. It is empty for a row of few measurements, which others may share."""
    measured = ((table % 1 != 0) & np.isfinite(table)).sum(axis=1) >= 4
    return [
        digest([f"{value:.5g}" for value in row]) if telling else ""
        for row, telling in zip(table, measured, strict=True)
    ]


_STEPS = [Preparation, Impute, Tangent, Harmonise, Adjust, Scaling]
_RULES = [Linear, SVMRule, Machine, VolumeRule, Discriminant]
TYPES = {kind.__name__: kind for kind in [Content, Extent, Model, Calibration, SiteLevels, *_STEPS, *_RULES]}
