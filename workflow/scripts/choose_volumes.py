"""The volumes that all training subjects choose, the score that chose them, and the nested score."""

from dataclasses import replace

import nibabel as nib

from fmridx.files import write_json
from fmridx.methods.analysis import Recipe
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.held_out import predict
from fmridx.predictions.learners.volume_lda import VolumeSelection
from fmridx.scores.metrics import rates
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    analysis, data = recipe.analysis, load_dataset(recipe.training)
    labels = data.subjects["label"].to_numpy("int8")
    (choice,) = VolumeSelection(analysis).choose(data, labels[None])
    grid = [*nib.Nifti1Image.from_filename(job.input.mask).shape, data.subjects["time_points"].min()]
    result = {"d": choice.d, "selected": choice.selected, "dimensions": "x".join(map(str, grid))}
    result["selection"] = rates(choice.scores, labels)
    if not analysis.cross_validated:
        nested = predict(replace(analysis, protocol="loo"), data).predictions
        result["nested"] = rates(nested["score"].to_numpy(), labels)
    write_json(job.output[0], result)


if __name__ == "__main__":
    execute(main)
