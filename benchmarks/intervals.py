"""How often the 95% intervals hold the truth, on simulated cohorts.

Run `python -m benchmarks.intervals`. The truth is the score, on new subjects, of the model trained on the whole cohort.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.pages import rewrite
from fmridx.predictions.dataset import Dataset
from fmridx.predictions.held_out import predict
from fmridx.predictions.training import fit_model
from fmridx.scores.metrics import summarise
from fmridx.scores.scored import Scored
from tests.cohorts import analysis_of, subject_table

COLUMNS = 100
EFFECTS = {"none": 0, "weak": 0.9, "strong": 1.7}  # the distance between the groups, in units of the noise
# The classifier, the subjects, and the cohorts for each effect.
DESIGNS = [("logistic", 40, 150), ("logistic", 150, 100), ("logistic", 500, 70)]
DESIGNS += [("ridge", 40, 100), ("ridge", 150, 70)]
DESIGNS += [("forward_svm", 40, 100), ("forward_svm", 150, 35), ("volume_lda", 40, 50), ("volume_lda", 150, 35)]


def cohort(rng: np.random.Generator, classifier: str, n: int, effect: float) -> Dataset:
    labels = rng.normal(0.5, 0.5, n) if classifier == "ridge" else np.arange(n) % 2
    X = rng.normal(size=(n, COLUMNS))
    X[:, :5] += effect * labels[:, None] / np.sqrt(5)
    if classifier == "volume_lda":
        return Dataset(subject_table(labels), volumes=list(X.reshape(n, 4, -1)))
    return Dataset(subject_table(labels), {"correlation": X}, [("correlation", k, k) for k in range(COLUMNS)])


def trial(classifier: str, n: int, effect: float, seed: int) -> tuple[pd.DataFrame, float]:
    """The held-out predictions, and the truth."""
    rng, numeric = np.random.default_rng([seed, n, int(10 * effect)]), classifier == "ridge"
    features, kfold = (
        "pca" if classifier == "volume_lda" else "correlation",
        {"folds": 10, "repeats": 1 if n > 150 else 2},
    )
    analysis = replace(analysis_of(features, classifier, kfold=kfold, seed=seed), target="y" if numeric else None)
    data, new = cohort(rng, classifier, n, effect), cohort(rng, classifier, 2000 if effect else 2, effect)
    truth = Scored(new.subjects, fit_model(analysis, data).scores(new)[None], numeric).value
    return predict(analysis, data).predictions, truth if effect else 0.5 * (not numeric)


def coverage(classifier: str, n: int, cohorts: int) -> dict:
    metric, row = "r" if classifier == "ridge" else "auc", {"classifier": classifier, "n": str(n)}
    held = {}
    for name, effect in EFFECTS.items():
        trials = (trial(classifier, n, effect, seed) for seed in range(cohorts))
        scores = ((summarise(predictions, metric == "r", True), truth) for predictions, truth in trials)
        held[name] = np.mean([own[f"{metric}_low"] <= truth <= own[f"{metric}_high"] for own, truth in scores])
    held["all"] = np.mean(list(held.values()))
    return row | {"cohorts": str(3 * cohorts)} | {name: f"{share:.1%}" for name, share in held.items()}


def table() -> pd.DataFrame:
    return pd.DataFrame(coverage(*design) for design in DESIGNS)


if __name__ == "__main__":
    rewrite("intervals", [table])
