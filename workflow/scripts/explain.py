"""What an analysis selected, and its activation pattern, with the names of the regions."""

import numpy as np

from fmridx.cohort.tables import read_regions
from fmridx.files import read_table, write_table
from fmridx.predictions.explanations import with_names
from job import Job, execute


def main(job: Job) -> None:
    regions, voxels = read_regions(job.input.regions)["name"].tolist(), []
    for path in job.input.mask:
        from fmridx.sources.reading.images import read_volume  # slow to import, and seldom needed

        mask, grid = read_volume(path)
        places = np.argwhere(mask) @ grid.affine[:3, :3].T + grid.affine[:3, 3]
        voxels = [f"({x:.0f}, {y:.0f}, {z:.0f}) mm" for x, y, z in places]
    for name in ("selections", "pattern"):
        write_table(job.output[name], with_names(read_table(job.input[name]), regions, voxels), digits=4)


if __name__ == "__main__":
    execute(main)
