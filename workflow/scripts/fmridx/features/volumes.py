"""The volumes that `volume_lda` chooses among, from one scan's description and a mask's file."""

from typing import Any

import numpy as np

from fmridx.cohort.scans import scan_waveforms
from fmridx.features.baselines import original_volumes, pca_volumes
from fmridx.files import PathLike

Settings = dict[str, Any]


def principal_components(scan: PathLike, mask: PathLike, settings: Settings, reference: Any = None) -> np.ndarray:
    waveforms = scan_waveforms(scan, mask)
    return pca_volumes(waveforms, min(settings["max_components"], *waveforms.shape))


def first_volumes(scan: PathLike, mask: PathLike, settings: Settings, reference: Any = None) -> np.ndarray:
    waveforms = scan_waveforms(scan, mask)
    return original_volumes(waveforms, min(settings["max_components"], *waveforms.shape))
