"""The rival explanation of a changed influence: that the groups differ in a region's noise.

More measurement noise in a region, or more noise of its own, moves all its edges in a known pattern, its signature.
A changed influence moves one edge. The groups' differences are explained by the few of either kind that fit best,
and each edge is tested on what the chosen noises leave of it.
"""

from collections.abc import Mapping

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, vstack

from fmridx.biomarkers.group_test import GroupTest
from fmridx.biomarkers.stepwise import Fit, Stepwise
from fmridx.stats.scaling import impute, standardise
from fmridx.threads import parallel

EVERYWHERE, MEASURED, OWN, EDGE = range(4)  # the kinds of explanation; the first is measurement noise in all regions
EXTRA_COST = np.array([0.0, 0.0, 3.0, 2.0])  # in χ², by kind: where a noise fits as well as an edge, it is chosen
LEAST_T, CLEAR_T = 2, 3  # of an edge that is on offer, and of one from which the second search starts
MOST_OFFERED = 500  # bounds the cost; the other edges are still tested
MISMATCH = 0.1  # signatures are first-order, so under much noise this share of a difference may be left unexplained
MOST_ALLOWED = 1.25  # and the noise's part may be this many times its estimate
SPREADS = (0.0, 0.1, 0.25)  # as shares of a noise's variance
SHRINKAGE = 0.95  # of the correlations between measures


def noise_parts(stored: Mapping[str, np.ndarray], test: GroupTest) -> np.ndarray:
    """(subject, edge): how much of each of the `Estimates`' values is due to noises in which the groups differ."""
    measures, edges = np.hstack([stored["values"], stored["misfits"]]), len(stored["sources"])
    measured, own = stored["signatures"].swapaxes(0, 1)
    noises = np.column_stack([measured.sum(axis=1), measured, own])  # (measure, noise)
    with parallel():  # rounding must not depend on the number of threads
        residuals, regressor = test.design.residuals(measures), test.observed.regressor[0]
        t, effect = test.observed(residuals)[0][0], regressor @ residuals
        # Measures and signatures alike are put in standard errors of the groups' difference.
        per_error = _ratio(t, effect)
        patterns = noises * _ratio(per_error, impute(measures).std(axis=0)).astype(np.float32)[:, None]
        correlation = _local_correlation(residuals - np.outer(regressor, effect), stored["sources"], stored["targets"])
        chosen, weights, slight = _differing_noises(patterns, t, correlation, edges)
        clear = (residuals * per_error) @ weights.T @ noises[:edges, chosen].T
        return clear + np.outer(regressor, noises[:edges] @ slight)


def beyond(values: np.ndarray, parts: np.ndarray, test: GroupTest) -> np.ndarray:
    """(subject, column) values, less that multiple of their noise's `parts` which leaves the groups most alike."""
    parts = np.where(np.isnan(values), np.nan, parts)
    whole, part = (
        test.observed.regressor[0] @ (test.design.residuals(x) * impute(x).std(axis=0)) for x in (values, parts)
    )
    return values - parts * np.clip(_ratio(whole, part), 0, MOST_ALLOWED)


def _differing_noises(
    noises: np.ndarray, t: np.ndarray, correlation: np.ndarray, edges: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of the (measure, noise) patterns help to explain `t`, (chosen, measure) weights for their amounts, and
    the (noise,) amounts of slight differences in all the others."""
    regions, strongest = len(t) - edges, np.argsort(-np.abs(t[:edges]), kind="stable")[:MOST_OFFERED]
    offered = strongest[np.abs(t[strongest]) > LEAST_T]
    patterns = np.hstack([noises, np.arange(len(t))[:, None] == offered])
    kinds = np.repeat([EVERYWHERE, MEASURED, OWN, EDGE], [1, regions, regions, len(offered)])
    costs, measured = 2 * np.log(regions) + EXTRA_COST[kinds], kinds <= MEASURED

    # Two changed edges in a row look like noise between them, so a second search starts from the clear edges.
    nothing, clear = np.zeros((2, len(kinds)), bool)
    clear[kinds == EDGE] = np.abs(t[offered]) > CLEAR_T
    own = noises[:, kinds[kinds != EDGE] == OWN]

    def explained(spread: float) -> tuple[Fit, Stepwise, float]:
        """If every region's own noise differs a little, at random, with this spread."""
        search = Stepwise(patterns, t, correlation + spread**2 * (own @ own.T))
        return max(search.best(nothing, costs), search.best(clear, costs), key=lambda fit: fit.score), search, spread

    (chosen, _), search, spread = max(map(explained, SPREADS), key=lambda found: found[0].score)
    if chosen[measured].sum() > 1:  # noise that differs in several regions may well differ in all
        search = Stepwise(patterns, t, correlation + spread**2 * (own @ own.T) + np.diag((MISMATCH * t) ** 2))
        chosen = search.best(measured, np.where(measured, -np.inf, costs)).chosen
    slight = spread**2 * search.matches(chosen) * (kinds == OWN)
    return chosen[kinds != EDGE], search.solver(chosen)[kinds[chosen] != EDGE], slight[kinds != EDGE]


def _local_correlation(residuals: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Between (subject, edge + region) columns, tapered to 0 unless they share a region: few subjects then suffice."""
    each, columns = (
        eye_array(residuals.shape[1] - len(sources), format="csr"),
        standardise(residuals).astype(np.float32),
    )
    places = vstack([(each[sources] + each[targets]) / np.sqrt(2), each])
    correlation = csr_array((places @ places.T).multiply(columns.T @ columns)) * (SHRINKAGE / len(columns))
    return (correlation + diags_array(1 - correlation.diagonal())).astype(np.float32).toarray()


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom != 0)
