"""Fit the two-step model, or pass new scans through one that is fitted."""

import numpy as np

from fmridx.features.causal_fit import fit_anew, through_fit
from fmridx.features.store import load_series, save_arrays
from job import Job, execute


def main(job: Job) -> None:
    scans = load_series(job.input.series)
    if fitted := job.input.get("model"):
        features = through_fit(job.params.settings, np.load(fitted), scans)
    else:
        features, state = fit_anew(job.params.settings, scans)
        save_arrays(job.output.model, state)
    save_arrays(job.output.features, features)


if __name__ == "__main__":
    execute(main)
