"""t-maps of the selected volumes, and the share of significant voxels in each region."""

import nibabel as nib

from fmridx.biomarkers.voxels import region_shares, t_maps
from fmridx.files import read_json, whole, write_table
from fmridx.methods.analysis import Recipe
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.learners.volume_lda import VolumeSelection
from fmridx.sources.reading.images import as_image
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    data, choice = load_dataset(recipe), read_json(job.input.choice)
    maps = t_maps(
        VolumeSelection(recipe.analysis).stack(data).volumes(choice["d"], choice["selected"]),
        data.subjects["label"].to_numpy(),
    )
    mask = nib.Nifti1Image.from_filename(job.input.mask)
    for name, values in maps.items():
        with whole(job.output[name]) as partial:
            nib.save(as_image(values, mask.get_fdata() > 0, mask.affine), partial)
    volumes = [volume + 1 for volume in choice["selected"]]
    write_table(job.output.regions, region_shares(maps, volumes, mask, read_json(job.input.atlases)))


if __name__ == "__main__":
    execute(main)
