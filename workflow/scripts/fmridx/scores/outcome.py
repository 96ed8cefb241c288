"""The decision behind a verdict: what one analysis's score and tests allow to be claimed."""

from enum import Enum

import pandas as pd

from fmridx.methods.protocols import PROTOCOLS
from fmridx.scores.confounds import Confounds
from fmridx.stats import LEVEL

UNTOUCHED = 0.8  # the share of an effect that must be left after adjustment, for the covariates to be beside the point


class Finding(Enum):
    """Each has the outcome that the verdict table prints, and the reason."""

    NO_FMRI = "untested", "only covariates were analysed"
    SITES_COINCIDE = "confounded", "the label never varies within a site"
    SPLIT = "confounded", "a covariate alone tells the label"
    FOLLOWS = "confounded", "the scores follow a covariate, and say nothing beyond it"
    CANNOT_SHUFFLE = "untested", "the families and sites leave no label to shuffle"
    NO_TEST = "untested", "no permutation test was run"
    TOO_FEW_SHUFFLES = "untested", "the shuffles were too few to reach the level"
    ENTANGLED = "no_evidence", "the scores beat chance, but not clearly once the covariates are allowed for"
    UNSTEADY = "no_evidence", "the scores beat shuffled labels, but may only reflect effects peculiar to each site"
    SEPARATES = "separates", "the scores beat chance, and the covariates do not account for it"
    NOTHING = "no_evidence", "the scores do not beat chance"

    @property
    def outcome(self) -> str:
        return self.value[0]


def decide(row: pd.Series, confounds: Confounds | None) -> Finding:
    """`row` is the analysis's row of the trust table. There are no `confounds` if nothing can be compared."""
    if row["features"] == "covariates":
        return Finding.NO_FMRI
    if confounds is None:
        return Finding.SITES_COINCIDE
    if confounds.splitting:
        return Finding.SPLIT
    suspects = [name for name in confounds.followed if name in confounds.differing]
    unmatched, touched = bool({*confounds.differing} - {"site"}), confounds.kept < UNTOUCHED
    # Shuffled labels lack a confound, so their null is only approximate for one that seems to act.
    level = LEVEL / 2 if {*suspects} - {"site"} or (unmatched and touched) else LEVEL
    significant, survives = row["p_corrected"] <= LEVEL + 1e-12, row["p_beyond_covariates"] <= level + 1e-12
    if significant:
        follows = bool({*confounds.followed} - {"site"}) or confounds.follows_together
        if survives or not (touched or unmatched):
            return Finding.UNSTEADY if _unsteady(row) else Finding.SEPARATES
        if _at_the_floor(row, "p_beyond_covariates"):
            return Finding.TOO_FEW_SHUFFLES
        return Finding.FOLLOWS if follows else Finding.ENTANGLED
    if row["shuffles"] == 0:
        return Finding.CANNOT_SHUFFLE
    if suspects and not survives and touched:
        return Finding.FOLLOWS
    if pd.isna(row["p"]):
        return Finding.NO_TEST
    return Finding.TOO_FEW_SHUFFLES if _at_the_floor(row, "p") else Finding.NOTHING


def _at_the_floor(row: pd.Series, p: str) -> bool:
    return row[p] <= 1.001 / (row["shuffles"] + 1)


def _unsteady(row: pd.Series) -> bool:
    """Where each site has an effect of its own, leaving sites out varies more than shuffled labels show. So there
    the interval has to exclude chance too."""
    protocol = PROTOCOLS[row["protocol"]]
    return protocol.new_site and not protocol.partitions and (row["r_low"] <= 0 or row["auc_low"] <= 0.5)
