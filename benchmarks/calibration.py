"""What the scores, intervals and permutation test say of simulated cohorts with no group difference.

Run `python -m benchmarks.calibration`. It prints the tables in docs/results.md.
"""

import numpy as np
import pandas as pd
from fmridx.predictions.evaluate import evaluate

from fmridx.predictions.permutations import permutation_test
from fmridx.presentation.tables import markdown, readable
from fmridx.scores.metrics import summarise
from tests.cohorts import SETTINGS, noise_dataset, series_dataset, simulated_study

COHORTS = 200
TEN_FOLDS = SETTINGS | {"kfold": {"folds": 10, "repeats": 1}}


def scores(classifier: str, patients: int, controls: int, protocol: str) -> dict:
    datasets = (noise_dataset(seed, patients, controls, columns=500) for seed in range(COHORTS))
    rows = pd.DataFrame(summarise(evaluate(data, classifier, protocol, TEN_FOLDS)[0], True) for data in datasets)
    row = {"classifier": classifier, "groups": f"{patients} v {controls}", "protocol": protocol}
    row |= rows[["balanced_accuracy", "sensitivity", "auc"]].mean().to_dict()
    for name in ("balanced_accuracy", "auc"):
        covered = (rows[f"{name}_low"] <= 0.5) & (rows[f"{name}_high"] >= 0.5)
        row[f"{name} interval holds 0.5"] = f"{covered.mean():.1%}"
    return row


def false_positives(classifier: str, confound: str) -> dict:
    def p(seed: int) -> float:
        subjects, series = simulated_study(seed, subjects=30, effect=0, confound=confound, regions=12)
        settings = SETTINGS | {"permutations": 19, "folds": 3, "seed": seed}
        return permutation_test(series_dataset(subjects, series, "correlation"), classifier, settings)["p"]

    rate = np.mean([p(seed) <= 0.05 for seed in range(COHORTS)])
    return {"classifier": classifier, "groups differ in": confound, "false_positive_rate": rate}


def main() -> None:
    classifiers, designs = ("forward_svm", "logistic"), [(10, 10, "loo"), (7, 13, "loo"), (15, 45, "kfold")]
    table = pd.DataFrame(scores(classifier, *design) for classifier in classifiers for design in designs)
    print(markdown(readable(table), f"Means over {COHORTS} cohorts of 500 noise features."))
    table = pd.DataFrame(false_positives(name, confound) for name in classifiers for confound in ("none", "site"))
    print(markdown(readable(table), f"p of 0.05 or less in {COHORTS} cohorts of 30 (19 shuffles, 3 folds)."))


if __name__ == "__main__":
    main()
