"""The volumes that LLE is compared with: principal components, and the scan itself."""

import numpy as np

from fmridx.errors import InputError
from fmridx.threads import parallel


def original_volumes(waveforms: np.ndarray, n_components: int) -> np.ndarray:
    """(n_components, voxel): the first volumes of waveforms (time, voxel), less each voxel's mean."""
    return _centred(waveforms, n_components)[:n_components].astype(np.float32)


def pca_volumes(waveforms: np.ndarray, n_components: int) -> np.ndarray:
    """(n_components, voxel): z = Bᵀ(x - x̄) for waveforms (time, voxel), by descending variance.

    Subjects share space but not time, so the sign rule is spatial: most of a volume's energy is positive.
    Components beyond the waveforms' rank are zero, so that rounding errors cannot pass for features.
    """
    centred = _centred(waveforms, n_components)
    centred -= centred.mean(axis=1, keepdims=True)
    with parallel():  # holds BLAS to one thread
        variances, axes = np.linalg.eigh(centred @ centred.T)
        axes *= variances > 1e-10 * variances[-1]
        volumes = axes.T[::-1][:n_components].copy() @ centred
    volumes[np.einsum("ij,ij->i", volumes, np.abs(volumes)) < 0] *= -1
    return volumes.astype(np.float32)


def _centred(waveforms: np.ndarray, n_components: int) -> np.ndarray:
    if not 1 <= n_components <= len(waveforms):
        raise InputError(f"n_components is {n_components}; choose 1 to the {len(waveforms)} time points.")
    return waveforms - waveforms.mean(axis=0, dtype=float)
