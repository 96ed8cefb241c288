"""The `reho` or `falff` maps of a set of scans."""

import numpy as np

from fmridx.features.store import save_array
from fmridx.files import read_json
from fmridx.folders import STEPS
from fmridx.methods import load
from fmridx.methods.feature_sets import FEATURE_SETS
from fmridx.threads import parallel, progress
from job import Job, execute


def main(job: Job) -> None:
    measure, scans = load(FEATURE_SETS[job.wildcards.measure].code), read_json(job.input.scans)["scans"]
    with parallel() as threaded:
        maps = threaded(lambda scan: measure(f"{STEPS}/scans/{scan}.json", job.input.mask), scans)
        save_array(job.output[0], np.array(list(progress(maps, job.wildcards.measure, len(scans))), np.float32))


if __name__ == "__main__":
    execute(main)
