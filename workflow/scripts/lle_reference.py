"""The modes of a mask alone, to which every subject's are aligned."""

import nibabel as nib
import numpy as np

from fmridx.features.lle.embedding import reference_modes
from fmridx.features.store import save_array
from job import Job, execute


def main(job: Job) -> None:
    mask = np.asarray(nib.Nifti1Image.from_filename(job.input.mask).dataobj) > 0
    components = min(int(job.wildcards.components), mask.sum() // 2)
    save_array(job.output[0], reference_modes(mask, int(job.wildcards.radius), components))


if __name__ == "__main__":
    execute(main)
