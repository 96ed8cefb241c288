"""Estimates of single influences, for group tests: one unpenalised Fisher-scoring step for each subject.

Fusion and the L1 penalty spread a change over an influence's neighbours and its reverse, and this step does not.
The estimates are in units of the noises, B[j, k] sd(u_k) / sd(u_j), since a standardised influence also moves
when another edge changes a region's variance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array

from fmridx.features.two_step.graph import least_gaussian
from fmridx.features.two_step.scans import Scan, checked_scans, in_canonical_order
from fmridx.features.two_step.structure import mended_graph
from fmridx.threads import Map, parallel

POLISHING_STEPS = 3
LONGEST_STEP = 0.2
DAMPING = 0.04  # for each parent: with many, and nearly Gaussian noise, some mixtures of edges hold no information
STRONG_PARENT = 0.15
SMALLEST_SCALE = 0.03  # of a noise whose region its parents explain exactly


class Estimates(NamedTuple):
    targets: np.ndarray  # (edge,)
    sources: np.ndarray  # (edge,)
    group: np.ndarray  # (edge,) pooled influences between standardised series
    values: np.ndarray  # (subject, edge) in units of the noises; NaN beside an empty region


def influence_estimates(series: Sequence[np.ndarray], graph: np.ndarray) -> Estimates:
    """For (time, m) series, on the edges of their (m, m) directed graph once it is mended."""
    scans, places, regions = in_canonical_order(checked_scans(series, len(graph)))
    given = np.argsort(regions)
    with parallel() as threaded:
        scans = least_gaussian(scans, threaded)
        model = _Model(mended_graph(scans, graph[np.ix_(given, given)]))
        for _ in range(POLISHING_STEPS):
            model.weights += np.clip(model.steps(scans, threaded).mean(axis=0), -LONGEST_STEP, LONGEST_STEP)
        steps = model.steps(scans, threaded)
        values = np.array(list(threaded(model.in_noise_units, scans, model.weights + steps - steps.mean(axis=0))))
    targets, sources = given[model.targets], given[model.sources]
    order = np.lexsort((sources, targets))
    return Estimates(targets[order], sources[order], model.weights[order], values[places][:, order])


def unit_noises(scan: Scan, influences: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The (region, time) noises u = x - B x over their standard deviations, and those (region,) deviations."""
    values = scan.values.astype(np.float32, copy=False)
    noises = values - influences @ values
    scales = np.maximum(np.sqrt(np.vecdot(noises, noises) / scan.length), SMALLEST_SCALE)
    return noises / scales[:, None], scales


def whole_regions(scan: Scan, influences: csr_array) -> np.ndarray:
    """(region,): those whose noise is known, since neither they nor their strong parents are empty."""
    if scan.present.all():
        return scan.present
    return scan.present & (abs(influences) @ ~scan.present < STRONG_PARENT)


class _Moments(NamedTuple):
    """One subject's means over time. A region's score function ψ is a weighted sum of three functions f."""

    scales: np.ndarray  # (region,) of the noises
    whole: np.ndarray  # (region,) bool
    gram: np.ndarray  # (region, 3, 3) of f(u)
    slopes: np.ndarray  # (region, 3) of f'(u)
    with_sources: np.ndarray  # (edge, 3) of f(u_target) x_source


class _Model:
    def __init__(self, influences: np.ndarray) -> None:
        self.targets, self.sources = np.argwhere(influences).T.copy()
        self.weights, self.shape = influences[self.targets, self.sources], influences.shape
        self.row_starts = np.searchsorted(self.targets, np.arange(len(influences) + 1))

    def steps(self, scans: Sequence[Scan], threaded: Map) -> np.ndarray:
        """(subject, edge): each subject's own gradient, against the pooled information."""
        j, k, influences = self.targets, self.sources, self._matrix(self.weights)
        parts = zip(*threaded(lambda scan: self._moments(scan, influences), scans), strict=True)
        scales, whole, gram, slopes, with_sources = (np.array(part, float) for part in parts)
        shares = whole / np.maximum(whole.sum(axis=0), 1)

        # Score matching: the ψ nearest to the true score has weights E[f fᵀ]⁻¹ E[f'].
        slope = np.einsum("sr,srf->rf", shares, slopes)
        psi = np.linalg.solve(np.einsum("sr,srfg->rfg", shares, gram) + 1e-6 * np.eye(3), slope[..., None])[..., 0]
        own_psi = np.tile(psi, (len(scans), 1, 1))
        own_psi[..., 0] += 1 - np.vecdot(gram[:, :, 0], psi)  # E[ψ(u) u] = 1 is the best scale for the noise

        mixing = np.linalg.inv(np.eye(self.shape[0]) - influences.toarray())
        units = scales[:, j] / scales[:, k]
        gradients = (np.vecdot(own_psi[:, j], with_sources) / scales[:, j] - mixing[k, j]) * units
        known = whole[:, j] * whole[:, k]
        gradients = np.where(known, gradients, np.sum(gradients * known, axis=0) / np.maximum(known.sum(axis=0), 1))
        pooled = np.sqrt(np.maximum(np.sum(shares * scales**2, axis=0), SMALLEST_SCALE**2))
        matrix = information(mixing * pooled / pooled[:, None], np.maximum(np.vecdot(psi, slope), 1), j, k)
        matrix[np.diag_indices(len(j))] += DAMPING * np.bincount(j)[j]
        return solve(matrix, gradients.T, assume_a="pos", overwrite_a=True).T * units

    def in_noise_units(self, scan: Scan, weights: np.ndarray) -> np.ndarray:
        _, scales = unit_noises(scan, self._matrix(weights))
        scales[~whole_regions(scan, self._matrix(self.weights))] = np.nan
        return weights * scales[self.sources] / scales[self.targets]

    def _matrix(self, weights: np.ndarray) -> csr_array:
        return csr_array((weights.astype(np.float32), self.sources, self.row_starts), shape=self.shape)

    def _moments(self, scan: Scan, influences: csr_array) -> _Moments:
        """The functions are u, one that levels off (for heavy tails), and an even one (for skew)."""
        u, scales = unit_noises(scan, influences)
        size = np.sqrt(1 + u * u)
        levelled = u / size
        functions = np.stack([u, levelled, size], axis=1)
        functions -= functions.mean(axis=-1, keepdims=True)
        slopes = np.column_stack([np.ones(len(u)), np.mean(1 / (size * size * size), axis=1), levelled.mean(axis=1)])
        sources = scan.values.astype(np.float32, copy=False)[self.sources, None]
        with_sources = np.vecdot(functions[self.targets], sources) / scan.length
        gram = np.vecdot(functions[:, :, None], functions[:, None]) / scan.length
        return _Moments(scales, whole_regions(scan, influences), gram, slopes, with_sources)


def information(mixing: np.ndarray, sharpness: np.ndarray, j: np.ndarray, k: np.ndarray) -> np.ndarray:
    """The (edge, edge) Fisher information a time point, for edges k -> j and unit noises of unknown scale.

    With A = `mixing` = (I - B)⁻¹ and κ = `sharpness`, each noise's information for its own mean, edges k -> j
    and n -> l share κ[j] ((A Aᵀ)[k, n] - A[k, j] A[n, j]) if j = l, and otherwise A[k, l] A[n, j].
    """
    across = mixing[np.ix_(k, j)]
    matrix, covariance = across * across.T, mixing @ mixing.T
    first, second = np.nonzero(j[:, None] == j)
    matrix[first, second] = sharpness[j[first]] * (covariance[k[first], k[second]] - matrix[first, second])
    return matrix
