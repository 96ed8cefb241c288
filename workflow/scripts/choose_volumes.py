"""The volumes that all training subjects choose, the score that chose them, and the nested score."""

import nibabel as nib

from fmridx.files import write_json
from fmridx.predictions.classifiers.volume_lda import choose
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.evaluate import evaluate
from fmridx.scores.metrics import rates
from job import Job, execute


def main(job: Job) -> None:
    analysis, parts, settings = job.params.task
    data = load_dataset(analysis, parts[:1], dict(job.input.items()), settings)
    labels = data.subjects["label"].to_numpy("int8")
    (choice,) = choose(data, labels[None], settings)
    grid = [*nib.Nifti1Image.from_filename(job.input.mask).shape, data.subjects["time_points"].min()]
    result = {"d": choice.d, "selected": choice.selected, "dimensions": "x".join(map(str, grid))}
    result["selection"] = rates(choice.scores, labels)
    if analysis["protocol"] == "holdout":
        nested, _ = evaluate(data, "volume_lda", "loo", settings)
        result["nested"] = rates(nested["score"].to_numpy(), labels)
    write_json(job.output[0], result)


if __name__ == "__main__":
    execute(main)
