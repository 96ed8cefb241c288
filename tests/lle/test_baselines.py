import numpy as np
import pytest
from sklearn.decomposition import PCA

from fmridx.errors import InputError
from fmridx.features.baselines import original_volumes, pca_volumes
from tests.lle.scans import band_passed, real_crop, smooth_scan

WAVEFORMS = smooth_scan((6, 6, 6), 30).reshape(-1, 30).T


def test_pca_matches_scikit_learn():
    expected = PCA(8, svd_solver="full").fit_transform((WAVEFORMS - WAVEFORMS.mean(axis=0, dtype=float)).T).T
    np.testing.assert_allclose(np.abs(pca_volumes(WAVEFORMS, 8)), np.abs(expected), atol=1e-4)


def test_pca_is_zero_beyond_the_rank():
    volumes = pca_volumes(band_passed(WAVEFORMS, 4).astype(np.float32), 30)
    assert volumes.any(axis=1).tolist() == [True] * 6 + [False] * 24


def test_pca_signs_agree_between_halves_of_the_real_run(real_data):
    waveforms, rng, agreements = real_crop(real_data, np.s_[:])[0], np.random.default_rng(1), []
    for _ in range(12):
        first, second = (pca_volumes(half, 10) for half in np.array_split(rng.permutation(waveforms), 2))
        correlations = np.diag(np.corrcoef(first, second), 10)
        agreements.extend(correlations[np.abs(correlations) > 0.5] > 0)
    print(f"{sum(agreements)} of {len(agreements)} matching components agree in sign")
    assert len(agreements) > 25 and np.mean(agreements) > 0.85


def test_original_volumes_lose_only_the_mean():
    expected = [volume - WAVEFORMS.mean(axis=0) for volume in WAVEFORMS[:3]]
    np.testing.assert_allclose(original_volumes(WAVEFORMS, 3), expected, atol=1e-4)


@pytest.mark.parametrize("volumes", [pca_volumes, original_volumes])
def test_more_volumes_than_time_points_are_refused(volumes):
    with pytest.raises(InputError, match="30 time points"):
        volumes(WAVEFORMS, 31)
