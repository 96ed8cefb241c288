"""Whether a covariate, or the way that the scans were acquired, can account for held-out scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fmridx.scores import nuisance
from fmridx.scores.scored import Scored
from fmridx.stats import LEVEL
from fmridx.stats.ranks import auc
from fmridx.stats.sites import centred

SPLITTING = 0.95  # the share of the label's variance that leaves nothing to test


class Confounds(NamedTuple):
    checked: list[str]
    differing: list[str]  # the label goes with these, in the whole cohort
    splitting: list[str]  # these alone tell the label
    followed: list[str]  # the scores depend on these among subjects of one label (Spisak 2022)
    follows_together: bool  # or on all of them taken together
    kept: float  # the share of the scores' link with the label that is left once all are allowed for
    unknown: dict[str, int]  # the number of subjects who lack a covariate
    unchecked: list[str]  # too few have these, or only one group


def examine(scored: Scored, cohort: pd.DataFrame, covariates: Sequence[str]) -> Confounds:
    """`scored.subjects` have the covariates. `cohort` holds every subject with a label, held out or not."""
    lacking = scored.subjects.reindex(columns=list(covariates)).replace("", np.nan).isna().sum()
    unchecked = [name for name in covariates if nuisance.too_little_known(scored.subjects, name)]
    scored = scored.take(nuisance.checkable(scored.subjects, covariates))
    subjects, labels, sites, scores = scored.subjects, scored.labels, scored.sites, scored.scores.mean(axis=0)
    columns, given = nuisance.varying_columns(subjects, covariates), labels[:, None]
    together = nuisance.all_terms(subjects, columns)
    follows = {name: nuisance.dependence(scores, own, subjects, given)[1] for name, own in columns.items()}
    follows["site"] = nuisance.dependence(scores, nuisance.terms(subjects, "site"), subjects.assign(site=0), given)[1]
    tests = max(len(columns), 1)
    plain, adjusted = centred(labels, sites), nuisance.beyond(labels, nuisance.basis(together, sites), sites)
    slope, adjusted_slope = (scores @ own / max(own @ own, 1e-9) for own in (plain, adjusted))
    return Confounds(
        checked=[name for name in columns if name not in unchecked],
        differing=[
            name
            for name in dict.fromkeys(["site", *covariates, *nuisance.ACQUISITION])
            if nuisance.label_dependence(cohort, name)[1] < LEVEL
        ],
        splitting=[name for name, own in columns.items() if _splits(scored, own)]
        or list(columns) * _splits(scored, together, jointly=True),
        followed=[name for name, p in follows.items() if p < LEVEL / tests],
        follows_together=bool(nuisance.dependence(scores, together, subjects, given)[1] < LEVEL / 2),
        kept=float(adjusted_slope / slope) if slope > 0 else 0.0,
        unknown={str(name): int(count) for name, count in lacking.items() if count and name != "group"},
        unchecked=unchecked,
    )


def _splits(scored: Scored, terms: np.ndarray, jointly: bool = False) -> bool:
    """Whether the terms tell the label all but exactly, or one of them puts every patient past every control."""
    share, p = nuisance.dependence(scored.labels, terms, scored.subjects)
    apart = not (scored.numeric or jointly) and bool(
        (np.abs(auc(terms.T, scored.labels, scored.sites) - 0.5) == 0.5).any()
    )
    return bool(p < 0.01 and (share > SPLITTING or apart))
