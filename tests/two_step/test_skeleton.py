import numpy as np
import pytest
from sklearn.linear_model import Lasso, LinearRegression

from fmridx.features.two_step.scans import checked_scans, pooled_correlation
from fmridx.features.two_step.skeleton import adaptive_lasso, fast_adjacency_search
from tests.two_step.networks import cyclic_network, instantaneous_series


@pytest.mark.parametrize("penalty", [1e-4, 0.02])
def test_adaptive_lasso_matches_a_regression_on_the_joined_series(penalty):
    rng = np.random.default_rng(0)
    scans = checked_scans(instantaneous_series(cyclic_network(7, rng), [80, 150], rng))
    joined = np.hstack([scan.values for scan in scans], dtype=float).T
    for j, row in enumerate(adaptive_lasso(pooled_correlation(scans), penalty)):
        others = np.delete(joined, j, axis=1)
        scale = np.abs(LinearRegression().fit(others, joined[:, j]).coef_)
        expected = Lasso(penalty, tol=1e-10).fit(others * scale, joined[:, j]).coef_ * scale
        np.testing.assert_allclose(row, np.insert(expected, j, 0), atol=1e-3)


def test_adjacency_search_separates_chains_forks_and_colliders():
    influences = np.zeros((7, 7))
    influences[[1, 2, 3, 3, 4, 4, 5], [0, 0, 1, 2, 3, 6, 4]] = 0.6
    mixing = np.linalg.inv(np.eye(7) - influences)
    mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
    assert np.array_equal(fast_adjacency_search(mixing @ mixing.T, 5000), influences + influences.T > 0)
