import numpy as np
import pytest

from fmridx.features.lle.chebyshev import ChebyshevFilter
from fmridx.features.lle.deflation import DeflatedMatrix
from fmridx.features.lle.eigensolver import TOLERANCE
from fmridx.features.lle.embedding import lle_modes, reference_modes
from fmridx.features.lle.grid import PaddedGrid
from fmridx.features.lle.product import TiledMatrix
from fmridx.features.lle.spectrum import Spectrum
from tests.lle import oracles
from tests.lle.scans import band_passed, modes_of, real_crop

CENTRE, EDGE = np.s_[28:44, 28:44, 12:24], np.s_[8:26, 28:44, 16:30]


def laplacian(mask):
    grid = PaddedGrid(mask, 1)
    return DeflatedMatrix(TiledMatrix(grid.laplacian(), 1, grid, map), grid.islands())


def band_passed_crop(real_data, box):
    waveforms, mask = real_crop(real_data, box)
    return band_passed(waveforms, 30).astype(np.float32), mask


@pytest.mark.parametrize("count", [20, 80, 400])
def test_spectrum_bounds_the_eigenvalues_closely(count):
    mask = np.ones((12, 11, 9), bool)
    values, spectrum = np.linalg.eigvalsh(oracles.laplacian(mask, 1))[1:], Spectrum(laplacian(mask))
    assert values[count - 1] < spectrum.bound(count) < 2 * values[count - 1]
    assert values[-1] < spectrum.top < 1.1 * values[-1]
    assert spectrum.median() == pytest.approx(np.median(values), rel=0.1)


@pytest.mark.parametrize("cut", [1, 5, 20])
def test_filter_scales_each_eigenvector_by_a_height_that_gives_its_eigenvalue(cut):
    mask = np.ones((30, 4, 3), bool)
    values, vectors = np.linalg.eigh(oracles.laplacian(mask, 1))
    polynomial, x = ChebyshevFilter(cut, values[-1]), vectors[:, 1:353].astype(np.float32)
    heights, below = np.sum(x * polynomial.apply(laplacian(mask), x.copy()), axis=0), values[1:353] < cut
    np.testing.assert_allclose(polynomial.invert(heights[below]), values[1:353][below], rtol=1e-3)
    assert np.abs(heights[~below]).max() < 1.001


@pytest.mark.parametrize("regularization", [0, 1e-3])
def test_eigenvalues_are_within_the_tolerance(real_data, regularization):
    waveforms, mask = band_passed_crop(real_data, EDGE)
    phi = oracles.voxel_alignment_matrix(waveforms, mask, 2, regularization).toarray()
    modes = modes_of(waveforms, mask, 40, 2, regularization)
    np.testing.assert_allclose(np.sum(modes @ phi * modes, axis=1), np.linalg.eigvalsh(phi)[1:41], rtol=TOLERANCE)


@pytest.mark.parametrize(("box", "regularization", "most"), [(CENTRE, 1e-3, 1400), (EDGE, 1e-3, 1150), (EDGE, 0, 2050)])
def test_solver_needs_few_products(real_data, monkeypatch, box, regularization, most):
    waveforms, mask = band_passed_crop(real_data, box)
    reference, vectors, multiply = reference_modes(mask, 2, 40), [], TiledMatrix.multiply

    def counted(matrix, x, *arguments, **settings):
        vectors.append(x.shape[1])
        multiply(matrix, x, *arguments, **settings)

    monkeypatch.setattr(TiledMatrix, "multiply", counted)
    lle_modes(waveforms, mask, reference, 40, 2, regularization)
    assert sum(vectors) <= most
