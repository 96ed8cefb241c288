"""Train one analysis on its whole cohort, and write the model with its card."""

import numpy as np

from fmridx.cohort.tables import read_regions
from fmridx.files import read_json
from fmridx.frozen.freeze import Origin, freeze
from fmridx.methods.analysis import Freezing
from fmridx.predictions.dataset import load_dataset
from fmridx.scores.results import load_result
from fmridx.scores.verdict import Verdict
from job import Job, execute


def main(job: Job) -> None:
    files: Freezing = job.params.freezing
    regions, scans = read_regions(files.regions), np.load(files.digests)
    origin = Origin(
        scans["digests"],
        scans["rows"],
        regions["name"].tolist(),
        regions["label"].tolist(),
        {name: array for path in files.two_step for name, array in np.load(path).items()},
        files.recipe.mask,
        [entry["text"] for entry in read_json(files.acquisition)["denoising"]],
    )
    verdict = Verdict.on(load_result(files.task), job.input.trust)
    freeze(files.recipe.analysis, load_dataset(files.recipe), origin, verdict).save(job.output.model)


if __name__ == "__main__":
    execute(main)
