"""Estimates of single influences, for group tests: one unpenalised Fisher-scoring step for each subject.

Fusion and the L1 penalty spread a change over an influence's neighbours and its reverse, and this step does not.
The estimates are in units of the noises, B[j, k] sd(u_k) / sd(u_j), since a standardised influence also moves
when another edge changes a region's variance. They do move with a region's noise, be it its own or the scanner's,
so each such move's signature comes with them, for the group test to allow for.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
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
    misfits: np.ndarray  # (subject, region) the correlation left among the noises that the region's series enters
    signatures: np.ndarray  # (edge + region, 2, region): how both move with a region's measurement, or own, noise


def influence_estimates(series: Sequence[np.ndarray], graph: np.ndarray) -> Estimates:
    """For (time, m) series, on the edges of their (m, m) directed graph once it is mended."""
    scans, places, regions = in_canonical_order(checked_scans(series, len(graph)))
    given = np.argsort(regions)
    with parallel() as threaded:
        smoothed = least_gaussian(scans, threaded)
        model = _Model(mended_graph(smoothed, graph[np.ix_(given, given)]))
        for _ in range(POLISHING_STEPS):
            model.weights += np.clip(model.steps(smoothed, threaded)[0].mean(axis=0), -LONGEST_STEP, LONGEST_STEP)
        steps, curvature = model.steps(scans, threaded)  # smoothing would cost each subject time points
        measured = np.array(list(threaded(model.measure, scans, model.weights + steps - steps.mean(axis=0))))[places]
    targets, sources = given[model.targets], given[model.sources]
    order = np.lexsort((sources, targets))
    of_regions = len(order) + regions
    signatures = curvature.signatures()[np.concatenate([order, of_regions])][..., regions].astype(np.float32)
    return Estimates(
        targets[order], sources[order], model.weights[order], measured[:, order], measured[:, of_regions], signatures
    )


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


class _Curvature:
    """The damped information at the pooled fit, for edges k -> j, with every noise scaled to variance 1."""

    def __init__(self, mixing: np.ndarray, sharpness: np.ndarray, j: np.ndarray, k: np.ndarray) -> None:
        self.mixing, self.sharpness, self.j, self.k = mixing, sharpness, j, k
        matrix, self.damping = information(mixing, sharpness, j, k), DAMPING * np.bincount(j)[j]
        matrix[np.diag_indices(len(j))] += self.damping
        self.factor = cho_factor(matrix, overwrite_a=True)

    def steps(self, gradients: np.ndarray) -> np.ndarray:
        return cho_solve(self.factor, gradients)

    def signatures(self) -> np.ndarray:
        """To first order, what `_Model.measure` gains from a signal of variance 1 that is added to one region.

        Measurement noise is added to its standardised series x, and its own noise to u = W x.
        """
        j, k, mixing, regions = self.j, self.k, self.mixing, len(self.mixing)
        demixing, spreads = np.linalg.inv(mixing), np.linalg.norm(mixing, axis=1)
        in_series = np.hstack([np.diag(spreads), mixing])  # (region, signal)
        in_noises, weights = demixing @ in_series, -demixing[j, k, None]
        to_target, to_source = (csr_array(np.eye(regions)[:, end]) for end in (j, k))  # sums over a region's edges

        gradients = self.sharpness[j, None] * in_noises[j] * (in_series[k] - mixing[k, j, None] * in_noises[j])
        gains = (in_series / spreads[:, None]) ** 2 / 2  # standardising moves the start, and a damped step lags
        steps = self.steps(gradients - self.damping[:, None] * weights * (gains[k] - gains[j]))
        log_scales = in_noises**2 / 2 - to_target @ (steps * mixing[k, j, None])
        left = (demixing.T @ in_noises) ** 2 + 2 * to_source @ (weights * steps) - 2 * demixing.T**2 @ log_scales
        values, misfits = steps + weights * (log_scales[k] - log_scales[j]), left / np.sum(demixing**2, axis=0)[:, None]
        return np.vstack([values, misfits]).reshape(-1, 2, regions)


class _Model:
    def __init__(self, influences: np.ndarray) -> None:
        self.targets, self.sources = np.argwhere(influences).T.copy()
        self.weights, self.shape = influences[self.targets, self.sources], influences.shape
        self.row_starts = np.searchsorted(self.targets, np.arange(len(influences) + 1))

    def steps(self, scans: Sequence[Scan], threaded: Map) -> tuple[np.ndarray, _Curvature]:
        """(subject, edge): each subject's own gradient, against the pooled information, which is returned too."""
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
        curvature = _Curvature(mixing * pooled / pooled[:, None], np.maximum(np.vecdot(psi, slope), 1), j, k)
        return curvature.steps(gradients.T).T * units, curvature

    def measure(self, scan: Scan, weights: np.ndarray) -> np.ndarray:
        """(edge + region,): a subject's influences in units of its noises, and then its misfits.

        Measurement noise in a region enters its own noise and its children's, by its column of W. The misfit is
        the variance of the noises' sum with those weights, over what it would be if they were uncorrelated.
        """
        j, k, (noises, scales) = self.targets, self.sources, unit_noises(scan, self._matrix(weights))
        values = weights * scales[k] / scales[j]
        sums = noises - self._matrix(values).T @ noises
        misfits = np.vecdot(sums, sums) / scan.length / (1 + np.bincount(k, values**2, len(noises)))
        whole = whole_regions(scan, self._matrix(self.weights))
        known = np.concatenate([whole[j] & whole[k], whole & (abs(self._matrix(values)).T @ ~whole < STRONG_PARENT)])
        return np.where(known, np.concatenate([values, misfits]), np.nan)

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
