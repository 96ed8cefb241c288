"""A leading analysis without those who move, and with smaller training sets."""

from fmridx.files import write_json
from fmridx.methods.analysis import Recipe
from fmridx.predictions.dataset import load_dataset
from fmridx.scores.robustness import subset_scores
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    data = load_dataset(recipe, job.input.condensed)
    write_json(job.output[0], subset_scores(recipe.analysis, data, job.params.motion, job.params.learning))


if __name__ == "__main__":
    execute(main)
