"""The two-step paper's Table 5: an SVM on the consistent features alone, by leave-one-out."""

import numpy as np
import pandas as pd

from fmridx.biomarkers.consistency import CAUSAL, Site, shared_sign, significant_signs
from fmridx.predictions.splits import leave_one_out
from fmridx.predictions.svm.centred import centred_svm, held_in_inner_folds
from fmridx.scores.metrics import rates
from fmridx.stats.scaling import impute
from fmridx.threads import progress


def consistent_scores(sites: list[Site]) -> pd.DataFrame:
    """Two scores a site. `selection_*` finds the features with every label, as the paper seems to. The honest
    one finds them again in each fold, from the other sites and this site's training subjects."""
    grids = [np.hstack([site.on_grid(feature) for feature in CAUSAL]) for site in sites]
    signs = [significant_signs(X, site.labels) for X, site in zip(grids, sites, strict=True)]
    rows = []
    for number, (site, X) in enumerate(zip(sites, grids, strict=True)):
        elsewhere = signs[:number] + signs[number + 1 :]
        possible = shared_sign(elsewhere) != 0 if elsewhere else X.any(axis=0)
        X, labels, elsewhere = X[:, possible], site.labels, [sign[possible] for sign in elsewhere]
        with_everyone = shared_sign(signs)[possible] != 0
        folds, (selected, honest) = leave_one_out(site.subjects), np.zeros((2, len(X)))
        for fold in progress(np.unique(folds), f"consistent features at {site.name}"):
            train = folds != fold
            in_fold = shared_sign([*elsewhere, significant_signs(X[train], labels[train])]) != 0
            honest[~train] = _svm_scores(X, in_fold, train, labels[train])
            selected[~train] = _svm_scores(X, with_everyone, train, labels[train])
        optimistic = {f"selection_{name}": value for name, value in rates(selected, labels).items()}
        rows.append(
            {"site": site.name, "n": len(X), "consistent_features": with_everyone.sum()}
            | rates(honest, labels)
            | optimistic
        )
    return pd.DataFrame(rows)


def _svm_scores(X: np.ndarray, chosen: np.ndarray, train: np.ndarray, labels: np.ndarray) -> np.ndarray:
    if not chosen.any() or np.bincount(labels, minlength=2).min() < 2:
        return np.zeros(np.sum(~train))
    X = impute(X, train)
    machine, _ = centred_svm(X[train], labels, np.flatnonzero(chosen), held_in_inner_folds(labels, 5))
    return machine.scores(X[~train])
