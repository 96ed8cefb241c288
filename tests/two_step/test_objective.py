"""Each fast term against its literal definition, and each gradient against finite differences."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.interpolate import BSpline

from fmridx.features.two_step.edges import Edges
from fmridx.features.two_step.lbfgs import minimise
from fmridx.features.two_step.likelihood import contraction, noise_entropy
from fmridx.features.two_step.penalties import FusionField, Histograms, instability
from fmridx.features.two_step.pooled import PooledICA, stable_start
from fmridx.features.two_step.scans import as_scan, checked_scans, pooled_correlation
from fmridx.features.two_step.skeleton import least_squares
from fmridx.features.two_step.splines import VARIANCE_FLOOR
from fmridx.features.two_step.subjects import SubjectObjective, joint_objective

EDGES = Edges(~np.eye(5, dtype=bool))


def radius(matrix):
    return np.abs(np.linalg.eigvals(matrix)).max()


def logcosh(w):
    return (np.logaddexp(50 * w, -50 * w) - np.log(2)) / 50


def assert_gradient(objective, point):
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    expected = [(objective(point + step)[0] - objective(point - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(objective(point)[1].ravel(), expected, rtol=1e-5, atol=1e-6)


@pytest.fixture
def scans():
    rng = np.random.default_rng(0)
    series = [rng.exponential(size=(length, 5)) for length in (40, 90, 60)]
    series[1][:, 2] = 7
    return checked_scans(series)


@pytest.fixture(params=[0.5, 0.97], ids=["free", "in the barrier"])
def weights(request):
    weights = np.random.default_rng(1).normal(size=20)
    return weights * request.param / radius(EDGES.matrix(weights))


def test_pooled_gradient(scans, weights):
    ica = PooledICA(scans, np.array([1.0, 2, 3]), EDGES, pooled_correlation(scans), map)
    assert_gradient(lambda w: ica.objective(w, np.linspace(0, 0.2, 20)), weights)


def test_float32_stays_float32_and_agrees(scans, weights):
    ica = PooledICA(scans, np.ones(3), EDGES, pooled_correlation(scans), map)
    subjects = [SubjectObjective(scan, EDGES, 1.0, 0.05) for scan in scans]
    for objective, point in (
        (lambda w: ica.objective(w, np.full(20, 0.1)), weights),
        (lambda w: joint_objective(w, subjects, 0.4, map), np.tile(weights, (3, 1))),
    ):
        (value, gradient), (exact_value, exact_gradient) = objective(point.astype(np.float32)), objective(point)
        assert gradient.dtype == np.float32
        assert value == pytest.approx(exact_value, abs=1e-4)
        np.testing.assert_allclose(gradient, exact_gradient, rtol=1e-3, atol=1e-4)


def test_a_few_steps_from_a_poor_start_go_most_of_the_way():
    """Strong shared factors leave the start's noises far from uncorrelated, where the coupling must be held back."""
    rng = np.random.default_rng(0)
    scans = checked_scans([rng.normal(size=(900, 4)) @ rng.normal(size=(4, 40)) + 0.3 * rng.normal(size=(900, 40))])
    edges, correlation = Edges(~np.eye(40, dtype=bool)), pooled_correlation(scans)
    ica = PooledICA(scans, np.ones(1), edges, correlation, map)
    start = stable_start(edges, least_squares(correlation), 1e-3)
    sparsity = np.zeros(len(start))
    first, early, last = (
        ica.objective(ica.fit(start, sparsity, 1e-2, budget).weights, sparsity)[0] for budget in (1, 8, 40)
    )
    assert early - last < 0.1 * (first - last)


def test_joint_gradient(scans, weights):
    subjects = [SubjectObjective(scan, EDGES, 1 + i / 4, 0.05) for i, scan in enumerate(scans)]
    point = weights + np.random.default_rng(2).normal(0, 0.003, (3, 20))
    assert_gradient(lambda w: joint_objective(w, subjects, 0.4, map), point)


@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.uniform, stats.t(3)])
def test_entropy_is_that_of_the_kernel_density(law):
    scan = as_scan(law.rvs(size=(200, 1), random_state=0))
    width = 1.06 * 200**-0.2 * np.sqrt(3 * (1 + VARIANCE_FLOOR))
    grid, step = np.linspace(-15, 15, 3001, retstep=True)
    spline = BSpline.basis_element(np.arange(-2, 3), extrapolate=False)
    density = np.nan_to_num(spline((grid - scan.values.T) / width)).mean(axis=0) / width
    expected = stats.entropy(density) + np.log(step)
    assert noise_entropy(np.eye(1), scan)[0] == pytest.approx(expected, abs=1e-3)


def test_an_empty_region_drops_out_of_the_likelihood(scans, weights):
    scan, demixing = scans[1], np.eye(5) - EDGES.matrix(weights)
    smaller = demixing[scan.present][:, scan.present]
    without = type(scan)(scan.values[scan.present], np.ones(4, dtype=bool))
    assert noise_entropy(demixing, scan)[0] == pytest.approx(noise_entropy(smaller, without)[0])
    assert contraction(demixing, scan.present)[0] == pytest.approx(-np.log(abs(np.linalg.det(smaller))))


@pytest.mark.parametrize("spread", [0.002, 0.05, 2])
def test_fusion_is_the_sum_over_pairs(spread):
    rng = np.random.default_rng(0)
    anchors = rng.normal(0.3, spread, (9, 6))
    points = np.vstack([anchors, rng.normal(0, 3, (4, 6))])
    total, gradient = FusionField(Histograms.of(anchors))(points)
    gaps = points[:, None] - anchors
    assert total == pytest.approx(logcosh(gaps).sum(), abs=2e-4 * gaps.size)
    np.testing.assert_allclose(gradient / 9, np.tanh(50 * gaps).mean(axis=1), atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_the_barrier_is_infinite_for_unstable_matrices_and_zero_well_inside(seed):
    matrix = np.random.default_rng(seed).normal(size=(8, 8))
    matrix /= radius(matrix)
    assert instability(1.0001 * matrix)[0] == np.inf
    assert 0 < instability(0.96 * matrix)[0] < np.inf
    assert instability(0.9 * matrix)[0] == instability(np.triu(matrix, 1))[0] == 0


def test_lbfgs_finds_rosenbrocks_minimum_past_a_wall():
    def objective(x):
        return (optimize.rosen(x) if np.abs(x).max() < 1.5 else np.inf), optimize.rosen_der(x)

    solution = minimise(objective, np.zeros(6), lambda _: np.copy, 1e-7, 200, memory=8, refresh=10)
    assert solution.converged
    np.testing.assert_allclose(solution.weights, 1, atol=1e-5)
