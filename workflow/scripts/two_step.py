"""Fit the two-step model, or pass new scans through one that is fitted."""

import sys
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fmridx.features.causal import noise_curvature, noise_variance
from fmridx.features.store import load_series, save_arrays
from fmridx.features.two_step.estimator import TwoStep
from job import Job, run

USUAL_TR = 2.0  # seconds, where a scan's own is unknown


def main(job: Job) -> None:
    (series, trs), model = load_series(job.input.series), TwoStep(**job.params.settings)
    with warnings.catch_warnings(record=True) as caught:
        if fitted := job.input.get("model"):
            influences = model.restore(np.load(fitted)).transform(series)
        else:
            influences = model.fit(series).influences_
            save_arrays(job.output.model, model.state())
    for warning in caught:
        print(warning.message, file=sys.stderr)
    features = {
        "converged": np.full(len(series), all(warning.category is not ConvergenceWarning for warning in caught)),
        "influences": influences,
        "noise_variance": noise_variance(series, influences),
        "noise_spectrum": noise_curvature(series, influences, np.nan_to_num(trs, nan=USUAL_TR).tolist()),
    }
    save_arrays(job.output.features, features)


if __name__ == "__main__":
    run(main)
