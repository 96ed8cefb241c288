"""The embedding of one of a cohort's scans."""

from typing import Any

import numpy as np

from fmridx.cohort.scans import scan_waveforms
from fmridx.features.lle.embedding import lle_modes
from fmridx.files import PathLike
from fmridx.sources.reading.images import read_volume


def scan_modes(scan: PathLike, mask: PathLike, settings: dict[str, Any], reference: np.ndarray) -> np.ndarray:
    """The unaligned (mode, voxel) modes, from the scan's description and a mask's file."""
    inside, waveforms, lle = read_volume(mask)[0] > 0, scan_waveforms(scan, mask), settings["lle"]
    components = min(settings["max_components"], len(waveforms), inside.sum() // 2)
    return lle_modes(waveforms, inside, reference, components, lle["radius"], lle["regularization"])
