"""One subject's unrotated LLE modes."""

import nibabel as nib
import numpy as np

from fmridx.cohort.scans import scan_waveforms
from fmridx.features.lle.embedding import lle_modes
from fmridx.features.store import save_array
from job import Job, execute


def main(job: Job) -> None:
    mask = np.asarray(nib.Nifti1Image.from_filename(job.input.mask).dataobj) > 0
    waveforms, reference = scan_waveforms(job.input.scan, job.input.mask), np.load(job.input.reference)
    components = min(job.params.components, len(waveforms), mask.sum() // 2)
    modes = lle_modes(waveforms, mask, reference, components, job.params.radius, job.params.regularization)
    save_array(job.output[0], modes)


if __name__ == "__main__":
    execute(main)
