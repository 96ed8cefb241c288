"""Six views of each selected volume's t-map."""

from pathlib import Path

import nibabel as nib

from fmridx.files import read_json
from fmridx.presentation.brain import map_figure
from fmridx.presentation.style import save
from job import Job, execute


def main(job: Job) -> None:
    plain, corrected = (nib.four_to_three(nib.load(job.input[name])) for name in ("t_uncorrected", "t_fdr"))
    maps = {}
    for volume, loose, strict in zip(read_json(job.input.choice)["selected"], plain, corrected, strict=True):
        maps[f"Volume {volume + 1}\np < 0.05"] = loose
        if strict.get_fdata().any():
            maps[f"Volume {volume + 1}\nFDR 0.05"] = strict
    title = f"{job.wildcards.cohort}: where the selected volumes differ (descriptive)"
    save(map_figure(maps, title), Path(job.output[0]).with_suffix(""), job.params.simulated)


if __name__ == "__main__":
    execute(main)
