"""One analysis's permutation test and leakage audit."""

from fmridx.files import read_table, write_json
from fmridx.methods.analysis import Recipe
from fmridx.predictions.dataset import load_dataset
from fmridx.predictions.permutations import holdout_test, leakage_audit, permutation_test
from job import Job, execute


def main(job: Job) -> None:
    recipe: Recipe = job.params.recipe
    analysis, data, planned = recipe.analysis, load_dataset(recipe.training), job.params.permutations
    result = leakage_audit(analysis, data) if analysis.learner.selects else {}
    if planned and analysis.cross_validated:
        result |= permutation_test(analysis, data, planned, job.params.folds)
    elif planned:
        result |= holdout_test(read_table(job.input.predictions).dropna(subset="label"), planned, analysis.seed)
    write_json(job.output[0], result)


if __name__ == "__main__":
    execute(main)
