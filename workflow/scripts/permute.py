"""One analysis's permutation test and leakage audit."""

from functools import partial

from fmridx.files import write_json
from fmridx.methods.analysis import Task
from fmridx.predictions.dataset import load_dataset
from fmridx.scores.results import load_result
from fmridx.scores.significance import tests_of
from job import Job, execute


def main(job: Job) -> None:
    task: Task = job.params.task
    training = partial(load_dataset, task.recipe.training, job.input.condensed)
    test = tests_of(task.analysis, training, load_result(task).scored, task.covariates, task.shuffles or 0)
    write_json(job.output[0], test)


if __name__ == "__main__":
    execute(main)
