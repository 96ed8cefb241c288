"""How far each score can be trusted, and each cohort's verdict."""

from fmridx.files import read_json, write_table
from fmridx.scores.judgement import judge
from fmridx.scores.results import load_results
from job import Job, execute


def main(job: Job) -> None:
    settings = job.params
    results, variants = (load_results(tasks, with_tests=True) for tasks in (settings.tasks, settings.variants))
    subsets = {
        task.cohort: read_json(path) for task, path in zip(settings.with_subsets, job.input.subsets, strict=True)
    }
    leads = [result for result in results if result.task.name == settings.leads.get(result.task.cohort)]
    for name, table in judge(results, leads, variants, subsets, settings.simulated, settings.effect).items():
        write_table(job.output[name], table)


if __name__ == "__main__":
    execute(main)
