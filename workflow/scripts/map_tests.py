"""Where a cohort's `reho` or `falff` maps differ between the groups, corrected over the whole mask."""

import nibabel as nib
import numpy as np

from fmridx.biomarkers.group_test import GroupTest, nuisance
from fmridx.biomarkers.maps import clusters, corrected_maps
from fmridx.cohort.tables import read_subjects
from fmridx.files import whole, write_table
from fmridx.sources.reading.images import as_image
from job import Job, execute


def main(job: Job) -> None:
    subjects, settings = read_subjects(job.input.subjects), job.params
    test = GroupTest(subjects, nuisance(subjects, settings.covariates), settings.shuffles, settings.seed)
    test.warn_if_impossible(job.wildcards.cohort)
    table, mask = test(np.load(job.input.maps)).table, nib.Nifti1Image.from_filename(job.input.mask)
    inside = mask.get_fdata() > 0
    for name, values in corrected_maps(table).items():
        with whole(job.output[name]) as partial:
            nib.save(as_image(values[None], inside, mask.affine).slicer[..., 0], partial)
    write_table(job.output.clusters, clusters(table, inside, mask.affine), digits=6)


if __name__ == "__main__":
    execute(main)
