"""One subject's unrotated LLE modes."""

import numpy as np

from fmridx.features.lle.scans import scan_modes
from fmridx.features.store import save_array
from job import Job, execute


def main(job: Job) -> None:
    named = job.wildcards
    lle = {"radius": int(named.radius), "regularization": float(named.regularization)}
    settings = {"lle": lle, "max_components": int(named.components)}
    save_array(job.output[0], scan_modes(job.input.scan, job.input.mask, settings, np.load(job.input.reference)))


if __name__ == "__main__":
    execute(main)
