"""The permutation test of a printed score, and its correction for other tests."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fmridx.methods.analysis import Analysis
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.permutations import leakage_audit, shuffled_scores
from fmridx.scores import nuisance
from fmridx.scores.scored import Scored
from fmridx.stats import LEVEL
from fmridx.stats.shuffles import shuffled_rows
from fmridx.stats.sites import cosine

Test = dict[str, Any]  # as it is stored under results/permutations
FIRST_BATCH, LARGEST_BATCH, LARGEST_JOINT_BATCH = 10, 40, 1000
CLOSE = (LEVEL / 2, 3 * LEVEL)  # between these p-values, the shuffles are given a second repeat


def tests_of(
    analysis: Analysis, training: Callable[[], Dataset], scored: Scored, covariates: Sequence[str], shuffles: int
) -> Test:
    """A headline analysis's permutation test and, if it selects features, its leakage audit."""
    audited = analysis.learner.selects and not analysis.model
    data = training() if audited or analysis.cross_validated else None
    audit = leakage_audit(analysis, data) if data and audited else {}
    return audit | permutation_test(analysis, data if analysis.cross_validated else None, scored, covariates, shuffles)


def permutation_test(
    analysis: Analysis, data: Dataset | None, scored: Scored, covariates: Sequence[str], planned: int
) -> Test:
    """Test the printed AUC or r against labels shuffled within site, and likewise what is left of it beyond the
    covariates and the acquisition.

    Cross-validation runs again on `data` for each shuffle. A fixed model's scores stand, and need no data. A slow
    classifier stops once p cannot reach the level. The result is empty if no label can be shuffled.
    """
    labels = scored.labels
    if not planned or not scored.comparable:
        return {}
    shuffled = waiting = labels[shuffled_rows(scored.subjects, planned, analysis.seed)]
    if (waiting == labels).all():
        return {"shuffles": 0}
    rows = nuisance.checkable(scored.subjects, covariates)
    known = scored.take(rows)
    terms = nuisance.all_terms(known.subjects, nuisance.varying_columns(known.subjects, covariates))
    space = nuisance.basis(terms, known.sites)

    def statistics(scores: np.ndarray, labellings: np.ndarray) -> np.ndarray:
        """(2, labelling), from (repeat, labelling, subject) scores."""
        partial = _link(*(nuisance.beyond(values[..., rows], space, known.sites) for values in (scores, labellings)))
        return np.array([scored.statistic(scores, labellings), partial]).mean(axis=1)

    observed, null = statistics(scored.scores[:, None], labels[None]), np.zeros((2, 0))
    slow = analysis.cross_validated and not analysis.learner.batched
    while len(waiting):
        size = min(FIRST_BATCH + null.shape[1], LARGEST_BATCH) if slow else LARGEST_JOINT_BATCH
        batch, waiting = waiting[:size], waiting[size:]
        scores = shuffled_scores(analysis, data, batch)[None] if data else scored.scores[:, None]
        null = np.hstack([null, statistics(scores, batch)])
        as_good = np.sum(null[0] >= observed[0] - 1e-9)
        if slow and as_good and (1 + as_good) / (1 + planned) > LEVEL:
            break
    p, p_beyond = _p_values(observed, null)
    # One repeat varies more than the printed mean of several. That errs on the safe side, and costs power if close.
    if data and not slow and analysis.repeats > 1 and p <= CLOSE[1] and max(p, p_beyond) > CLOSE[0]:
        null = (null + statistics(shuffled_scores(analysis, data, shuffled, repeat=1)[None], shuffled)) / 2
        p, p_beyond = _p_values(observed, null)
    return {
        f"permutation_{scored.metric}": scored.value,
        "shuffles": null.shape[1],
        "stopped_early": bool(len(waiting)),
        "p": p,
        "p_beyond_covariates": p_beyond,
        "shuffled_aucs" if scored.metric == "auc" else "shuffled_rs": null[0].tolist(),
    }


def _link(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The mean product of two residuals over its own standard error (Shah and Peters 2020).

    Under a confound both are large in the same subjects, for which a correlation's shuffles would not allow.
    """
    return cosine(products := first * second, np.ones(products.shape[-1]))


def _p_values(observed: np.ndarray, null: np.ndarray) -> list[float]:
    return ((1 + np.sum(null >= observed - 1e-9, axis=1)) / (1 + null.shape[1])).tolist()


def corrected(tests: list[Test]) -> np.ndarray:
    """Family-wise p-values by the largest standardised statistic of each shuffle, stepping down (Westfall and Young
    1993). Where a test has fewer shuffles than another, Bonferroni's bound stands in for those that it lacks."""
    observed, nulls = np.empty(len(tests)), []
    for number, test in enumerate(tests):
        metric = "auc" if "shuffled_aucs" in test else "r"
        values = np.array([test[f"permutation_{metric}"], *test[f"shuffled_{metric}s"]])
        z = (values - values.mean()) / (values.std() or 1)
        observed[number] = z[0]
        nulls.append(z[1:])
    table, result, so_far = pd.DataFrame(map(pd.Series, nulls)).to_numpy(), np.empty(len(tests)), 0.0
    order = sorted(range(len(tests)), key=lambda number: (tests[number]["p"], -observed[number]))
    for rank, number in enumerate(order):
        remaining, p = table[order[rank:], : len(nulls[number])], tests[number]["p"]
        beaten = (1 + (remaining >= observed[number] - 1e-9).any(axis=0).sum()) / (1 + remaining.shape[1])
        bound = min(beaten + p * np.isnan(remaining).mean(axis=1).sum(), p * len(remaining))
        so_far = result[number] = min(max(bound, p, so_far), 1)
    return result


def p_text(p: float, shuffles: float, stopped_early: bool) -> str:
    """A p-value with no more precision than its shuffles give."""
    if stopped_early:
        return f"p > {LEVEL}, so the test stopped after {shuffles:.0f} shuffles"
    least = ", the least that they allow" if p <= 1.001 / (shuffles + 1) else ""
    return f"p {'≤' if least else '='} {p:.2g} from {shuffles:,.0f} shuffles{least}"
