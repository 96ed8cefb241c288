"""Fit the two-step model, or pass new scans through one that is fitted."""

import sys
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fmridx.features.causal import causal_features
from fmridx.features.store import load_series, save_arrays
from fmridx.features.two_step.estimator import TwoStep
from job import Job, execute


def main(job: Job) -> None:
    scans, model = load_series(job.input.series), TwoStep(**job.params.settings)
    with warnings.catch_warnings(record=True) as caught:
        if fitted := job.input.get("model"):
            influences = model.restore(np.load(fitted)).transform(scans.series)
        else:
            influences = model.fit(scans.series).influences_
            save_arrays(job.output.model, model.state())
    for warning in caught:
        print(warning.message, file=sys.stderr)
    converged = np.full(len(influences), all(warning.category is not ConvergenceWarning for warning in caught))
    save_arrays(job.output.features, causal_features(scans, influences) | {"converged": converged})


if __name__ == "__main__":
    execute(main)
