"""Whether an influence's direction can be told from its reverse.

Turning an edge round rotates the noises at its ends, and leaves the covariance as it was. The true noises are
further from Gaussian than mixtures of them, so the evidence for a direction is the negentropy that turning it
would lose. Gaussian copies of the series have no such evidence, and show how much of it is chance.

That holds only if the noises are independent. A hidden common cause can favour a direction too, but it leaves the
noises that it enters dependent, whichever way the edges are turned.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.fft import irfft, rfft
from scipy.sparse import csr_array

from fmridx.features.two_step.confounders import beyond_common_swell, values_and_sizes
from fmridx.features.two_step.graph import least_gaussian
from fmridx.features.two_step.one_step import Estimates, unit_noises, whole_regions
from fmridx.features.two_step.scans import Scan, checked_scans
from fmridx.features.two_step.shape import shape_moments
from fmridx.stats.multiple import permutation_p
from fmridx.stats.scaling import impute
from fmridx.threads import Map, parallel

SURROGATE_EDGES = 200  # a graph with fewer edges gets more than one Gaussian copy


class Directions(NamedTuple):
    agreement: np.ndarray  # (edge,) the share of random half splits in which both halves favour the direction
    direction_p: np.ndarray  # (edge,) the share of edges in Gaussian copies with as much evidence, for either direction
    dependence: np.ndarray  # (edge,) the strongest between the noise at either end and any other region's
    couplings: np.ndarray  # (subject, edge, 4) the correlations between the values and sizes of its ends' noises


def judge_directions(series: Sequence[np.ndarray], estimates: Estimates, splits: int, seed: int) -> Directions:
    """For the (time, region) series that gave the estimates."""
    scans, rng = checked_scans(series), np.random.default_rng(seed)
    j, k, regions = estimates.targets, estimates.sources, len(scans[0].present)
    influences = csr_array((estimates.group.astype(np.float32), (j, k)), shape=(regions, regions))
    slopes = np.median(impute(estimates.values), axis=0).astype(np.float32)[:, None]
    copies = -(-SURROGATE_EDGES // max(len(j), 1))

    def of_subject(scan: Scan, own_rng: np.random.Generator) -> np.ndarray:
        """(version, kept or turned, edge, 4): the real series first, and two moments of the noise at each end."""
        noises, whole = unit_noises(scan, influences)[0], whole_regions(scan, influences)
        versions = np.concatenate([noises[None], gaussian_copies(noises, copies, own_rng)])
        own, target, source = shape_moments(versions), versions[:, j], versions[:, k]
        kept = np.concatenate([own[:, j], own[:, k]], axis=-1)
        turned = np.concatenate([shape_moments(target + slopes * source), shape_moments(source - slopes * target)], -1)
        return (np.stack([kept, turned], axis=1) * (whole[j] & whole[k])[:, None]).astype(np.float32)

    with parallel() as threaded:
        scans = least_gaussian(scans, threaded)
        moments = np.array(list(threaded(of_subject, scans, rng.spawn(len(scans)))))
        dependence, couplings = _dependence(scans, estimates, influences, threaded)
    real, *surrogates = (_evidence(version) for version in moments.swapaxes(0, 1))
    agree = partial(_halves_agree, moments[:, 0])
    agreement = np.mean([agree(rng.permutation(len(scans)) % 2) for _ in range(splits)], axis=0)
    return Directions(agreement, permutation_p(real, np.abs(surrogates).ravel()), dependence, couplings)


def gaussian_copies(signals: np.ndarray, copies: int, rng: np.random.Generator) -> np.ndarray:
    """(copy, region, time): all regions' phases shift alike at random, which keeps every lagged covariance."""
    spectrum, length = rfft(signals), signals.shape[-1]
    shifts = np.exp(2j * np.pi * rng.random((copies, 1, spectrum.shape[-1]))).astype(spectrum.dtype)
    if length % 2 == 0:
        shifts[..., -1] = 1  # the highest frequency has no phase
    return irfft(spectrum * shifts, length)


def _dependence(
    scans: Sequence[Scan], estimates: Estimates, influences: csr_array, threaded: Map
) -> tuple[np.ndarray, np.ndarray]:
    """Between the noises that each subject's own influences leave, so that a changed influence adds none."""
    j, k, regions = estimates.targets, estimates.sources, influences.shape[0]

    def of_subject(scan: Scan, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scales, whole = unit_noises(scan, influences)[1], whole_regions(scan, influences)
        own = np.where(np.isnan(values), estimates.group, values * scales[j] / scales[k]).astype(np.float32)
        both = values_and_sizes(unit_noises(scan, csr_array((own, (j, k)), influences.shape))[0] * whole[:, None])
        return both @ both.T / scan.length, whole

    total, couplings, known = np.zeros((2 * regions,) * 2, np.float32), [], []
    for correlation, whole in threaded(of_subject, scans, estimates.values):
        total += correlation
        at_edges = correlation.reshape(2, regions, 2, regions)[:, j, :, k].reshape(-1, 4)
        couplings.append(np.where((whole[j] & whole[k])[:, None], at_edges, np.nan))
        known.append(np.tile(whole, 2))
    counts = np.array(known, np.float32)
    strongest = np.linalg.norm(beyond_common_swell(total / np.maximum(counts.T @ counts, 1)), axis=(0, 2)).max(axis=1)
    return np.maximum(strongest[j], strongest[k]), np.array(couplings)


def _evidence(moments: np.ndarray) -> np.ndarray:
    """(edge,): the t, over subjects, of their shares in the pooled negentropy that turning loses."""
    kept, turned = moments.swapaxes(0, 1)
    shares = np.vecdot(kept - turned, np.mean(kept + turned, axis=0))
    return shares.mean(axis=0) / np.maximum(shares.std(axis=0), 1e-12) * np.sqrt(len(shares) - 1)


def _halves_agree(moments: np.ndarray, half: np.ndarray) -> np.ndarray:
    sums = np.tensordot(np.array([half, 1 - half], np.float32), moments, 1)
    kept, turned = np.sum(sums**2, axis=-1).swapaxes(0, 1)
    return (kept > turned).all(axis=0)
