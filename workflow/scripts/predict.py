"""Run one analysis on one cohort."""

from fmridx.features.store import save_arrays
from fmridx.files import write_table
from fmridx.methods import load
from fmridx.methods.analysis import Recipe
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    tables = load(recipe.analysis.design.predicts)(recipe)._asdict()
    save_arrays(job.output.condensed, tables.pop("condensed"))
    for name, table in tables.items():
        write_table(job.output[name], table)


if __name__ == "__main__":
    execute(main)
