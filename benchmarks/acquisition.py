"""Whether features tell apart simulated groups that differ only in how they were scanned.

Run `python -m benchmarks.acquisition`. Each cell is a cross-validated AUC, averaged over cohorts; 0.5 is right.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fmridx.cohort.timing import join_times
from fmridx.features.causal import causal_features
from fmridx.features.covariance import correlation, pair_features, partial_correlation
from fmridx.features.two_step.estimator import TwoStep
from fmridx.series import SeriesSet
from fmridx.stats.scaling import standardise
from tests.two_step.networks import cyclic_network, mix

COHORTS, SUBJECTS, REGIONS, LENGTH = 10, 60, 20, 200
Acquisition = Callable[[np.random.Generator], tuple[list[np.ndarray], float]]  # each run's kept volumes, and the TR
USUAL: Acquisition = lambda rng: ([np.arange(LENGTH)], 2.0)  # noqa: E731
PATIENTS: dict[str, Acquisition] = {
    "nothing": USUAL,
    "30% scrubbed, same volumes left": lambda rng: ([np.sort(rng.choice(286, LENGTH, replace=False))], 2.0),
    "four runs": lambda rng: ([np.arange(LENGTH // 4)] * 4, 2.0),
    "half the length": lambda rng: ([np.arange(LENGTH // 2)], 2.0),
    "stated TR of 2.5 s": lambda rng: ([np.arange(LENGTH)], 2.5),
    "blank TR": lambda rng: ([np.arange(LENGTH)], np.nan),
}


def draw_cohort(patients: Acquisition, rng: np.random.Generator) -> SeriesSet:
    """Odd subjects are patients. All share one network, driven by smooth, skewed noise."""
    network, scans = cyclic_network(REGIONS, rng), SeriesSet([], [])
    for subject in range(SUBJECTS):
        runs, tr = (patients if subject % 2 else USUAL)(rng)
        noises = [lfilter([1], [1, -0.6], rng.exponential(size=(run[-1] + 21, REGIONS)), axis=0)[20:] for run in runs]
        scans.series.append(np.vstack([standardise(mix(network, u[run])) for u, run in zip(noises, runs, strict=True)]))
        scans.trs.append(tr)
        scans.times.append(join_times(runs))
    return scans


def separation(scans: SeriesSet) -> dict[str, float]:
    features = causal_features(scans, TwoStep().fit_transform(scans.series))
    features |= {measure.__name__: pair_features(measure, scans) for measure in (correlation, partial_correlation)}
    model, labels = make_pipeline(StandardScaler(), RidgeClassifier(alpha=100)), np.arange(SUBJECTS) % 2
    return {
        name: cross_val_score(model, values.reshape(SUBJECTS, -1), labels, scoring="roc_auc").mean()
        for name, values in features.items()
    }


if __name__ == "__main__":
    rows = {
        name: pd.DataFrame(separation(draw_cohort(way, np.random.default_rng(seed))) for seed in range(COHORTS)).mean()
        for name, way in PATIENTS.items()
    }
    print(pd.DataFrame(rows).T.rename_axis("patients differ in").round(2).to_string())
