"""Run one analysis on one cohort."""

from fmridx.cohort.tables import read_regions
from fmridx.files import write_table
from fmridx.methods.analysis import Recipe
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.held_out import predict
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    predictions, selections = predict(recipe.analysis, load_dataset(recipe))
    write_table(job.output.predictions, predictions)
    names = read_regions(job.input.regions)["name"].to_dict()
    write_table(job.output.selections, selections.replace({"source": names, "target": names}) if names else selections)


if __name__ == "__main__":
    execute(main)
