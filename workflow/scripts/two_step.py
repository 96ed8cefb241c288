"""Fit the two-step model, or pass new scans through one that is fitted."""

import numpy as np

from fmridx.features.causal import noise_curvature, noise_variance
from fmridx.features.store import load_series, save_arrays
from fmridx.features.two_step.estimator import TwoStep
from job import Job, run

USUAL_TR = 2.0  # seconds, where a scan's own is unknown


def main(job: Job) -> None:
    (series, trs), model = load_series(job.input.series), TwoStep(**job.params.settings)
    if fitted := job.input.get("model"):
        influences = model.restore(np.load(fitted)).transform(series)
    else:
        influences = model.fit(series).influences_
        save_arrays(job.output.model, model.state())
    features = {
        "influences": influences,
        "noise_variance": noise_variance(series, influences),
        "noise_spectrum": noise_curvature(series, influences, np.nan_to_num(trs, nan=USUAL_TR).tolist()),
    }
    save_arrays(job.output.features, features)


if __name__ == "__main__":
    run(main)
