"""Small scans for the tests."""

from functools import cache

import nibabel as nib
import numpy as np
from scipy import ndimage

from fmridx.features.lle.embedding import lle_modes, reference_modes


def smooth_scan(shape, times, seed=0):
    noise = np.random.default_rng(seed).normal(size=(*shape, times))
    return (100 + noise + 4 * ndimage.gaussian_filter(noise, (1, 1, 1, 0))).astype(np.float32)


def band_passed(waveforms, keep):
    spectrum = np.fft.rfft(waveforms, axis=0)
    spectrum[0] = spectrum[keep:] = 0
    return np.fft.irfft(spectrum, len(waveforms), axis=0)


@cache
def read(path):
    return np.asarray(nib.load(path).dataobj)


def real_crop(real_data, box):
    """Waveforms (time, voxel) and mask of part of the real run."""
    mask = read(real_data / "bold/opennft_epi_mask.nii.gz")[box] > 0
    return read(real_data / "bold/opennft_bold.nii.gz")[box][mask].T.astype(np.float32), mask


def modes_of(waveforms, mask, d, radius, regularization=1e-3):
    return lle_modes(waveforms, mask, reference_modes(mask, radius, d), d, radius, regularization)
