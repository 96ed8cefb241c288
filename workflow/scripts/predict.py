"""Run one analysis on one cohort."""

from fmridx.files import write_table
from fmridx.methods import load
from fmridx.methods.analysis import Recipe
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    for name, table in load(recipe.analysis.design.predicts)(recipe)._asdict().items():
        write_table(job.output[name], table)


if __name__ == "__main__":
    execute(main)
