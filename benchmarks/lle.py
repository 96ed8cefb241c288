"""The voxel embedding and VolumeLDA, against the literal versions that the tests use as oracles."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.sparse.linalg import eigsh
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, peak_megabytes, real_data, timed
from fmridx.features.lle.embedding import embed_lle
from fmridx.predictions.volumes.estimator import VolumeLDA
from fmridx.predictions.volumes.search import dimension_grid, search_volumes
from fmridx.predictions.volumes.stack import VolumeStack
from tests.lle import oracles
from tests.two_step.networks import band_pass

REAL_RUN = "real run, 34,405 voxels x 155"


def _real_run() -> tuple[Path, Path]:
    return real_data() / "bold/opennft_bold.nii.gz", real_data() / "bold/opennft_epi_mask.nii.gz"


def _simulated_scan(shape: tuple[int, int, int], times: int) -> nib.Nifti1Image:
    """Smooth noise plus white noise."""
    rng, scan = np.random.default_rng(0), np.empty((*shape, times), np.float32, order="F")
    for time in range(times):
        scan[..., time] = 6 * ndimage.gaussian_filter(rng.normal(size=shape), 1.2) + rng.normal(size=shape)
    return nib.Nifti1Image(scan, np.eye(4))


def _timed_embedding(*arguments: object, **settings: object) -> tuple[float, nib.Nifti1Image]:
    embed_lle(_simulated_scan((8, 8, 8), 9), n_components=3, radius=1)  # compiles or loads the kernels
    return timed(partial(embed_lle, *arguments, **settings))


def _plain_embedding(bold: Path, mask: Path, d: int, radius: int) -> tuple:
    inside = np.asarray(nib.load(mask).dataobj) > 0
    phi = oracles.voxel_alignment_matrix(np.asarray(nib.load(bold).dataobj)[inside].T, inside, radius, 1e-3)
    return inside, phi, np.sort(eigsh(phi, d + 1, which="SA", tol=1e-3)[0])[1:]


def _against_plain(d: int, radius: int, target: float) -> Row:
    seconds, image = _timed_embedding(*_real_run(), d, radius)
    megabytes = peak_megabytes()
    plain_seconds, (inside, phi, expected) = timed(lambda: _plain_embedding(*_real_run(), d, radius))
    modes = image.get_fdata()[inside]
    error = np.abs(np.linalg.eigvalsh(modes.T @ (phi @ modes)) / expected - 1).max()
    return Row(
        "LLE embedding",
        f"{REAL_RUN}, r = {radius}, d = {d}",
        seconds,
        "one eigh a voxel, sparse matrix, ARPACK",
        plain_seconds,
        target,
        f"eigenvalues within {error:.0e}",
        megabytes,
    )


def embedding() -> Row:
    return _against_plain(d=155, radius=2, target=15)


def embedding_radius_1() -> Row:
    return _against_plain(d=60, radius=1, target=1)


def embedding_without_regularization() -> Row:
    """The paper's ξ = 0 on band-passed waveforms, whose local Gram matrices are singular."""
    bold, mask = map(nib.load, _real_run())
    inside, scan = np.asarray(mask.dataobj) > 0, np.zeros(bold.shape, np.float32)
    scan[inside] = band_pass(np.asarray(bold.dataobj, float)[inside].T).T
    image = nib.Nifti1Image(scan, bold.affine)
    seconds, default = (_timed_embedding(image, mask, 60, regularization=xi)[0] for xi in (0, 1e-3))
    data = f"{REAL_RUN}, band-passed, r = 2, d = 60"
    return Row("LLE embedding, ξ = 0", data, seconds, "ξ = 0.001", default, target=1 / 2)


def embedding_two_threads() -> Row:
    one, _ = _timed_embedding(*_real_run(), 155)
    with threadpool_limits(2):
        two, _ = _timed_embedding(*_real_run(), 155)
    return Row("LLE embedding, two threads", f"{REAL_RUN}, r = 2, d = 155", two, "one thread", one, 1.6)


def embedding_largest_grid() -> Row:
    seconds, _ = _timed_embedding(_simulated_scan((57, 68, 63), 300), None, 222)
    data = "simulated, 57x68x63 x 300, no mask, r = 2, d = 222"
    return Row("LLE embedding", data, seconds, note="must fit in 6 GB")


def volume_lda() -> Row:
    Z, groups = np.random.default_rng(0).standard_normal((30, 5000, 60), np.float32), np.arange(30) % 2
    VolumeLDA().fit(Z[:, :9], groups)  # compiles or loads the kernel
    seconds, model = timed(lambda: VolumeLDA().fit(Z, groups))
    plain_seconds, (selected, _) = timed(lambda: oracles.select_forward(Z, groups, correction=True))
    assert model.selected_.tolist() == selected
    data = "simulated, 30 subjects x 5,000 voxels x 60 volumes"
    return Row("VolumeLDA", data, seconds, "a refit in every fold", plain_seconds, 100, "the same volumes")


def volume_lda_nested() -> Row:
    rng, roles = np.random.default_rng(0), np.where(np.eye(51), -1, np.arange(51) % 2)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{subject}.npy") for subject in range(51)]
        for path in paths:
            np.save(path, rng.standard_normal((150, 68_000), np.float32))
        stack = VolumeStack(paths, rng.standard_normal((150, 68_000), np.float32), "procrustes")
        tracemalloc.start()
        seconds, _ = timed(lambda: search_volumes(stack, roles, dimension_grid(150, 8)))
        allocated = tracemalloc.get_traced_memory()[1] / 2**20
    data = "simulated, 51 subjects x 68,000 voxels x 150 volumes, Procrustes at 8 values of d"
    return Row("VolumeLDA, nested leave-one-out", data, seconds, note=f"allocates {allocated:.0f} MB")


CASES = [
    embedding,
    embedding_two_threads,
    embedding_without_regularization,
    embedding_radius_1,
    embedding_largest_grid,
    volume_lda,
    volume_lda_nested,
]
