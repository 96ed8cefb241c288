"""How far each score can be trusted, and each cohort's verdict."""

from fmridx.cohort.tables import read_subjects
from fmridx.files import read_json, write_table
from fmridx.folders import permutations_file
from fmridx.scores.tables import load_results, roc_table, trust_table
from fmridx.scores.verdict import verdict_table
from job import Job, execute


def main(job: Job) -> None:
    settings, results = job.params, load_results(job.params.tasks)
    tests = {(t.cohort, t.name): read_json(permutations_file(t.cohort, t.name)) for t in settings.tasks if t.tested}
    table = trust_table(results, tests)
    cohorts = dict(zip(settings.cohorts, map(read_subjects, job.input.subjects), strict=True))
    write_table(job.output.trust, table)
    write_table(job.output.roc, roc_table(results))
    write_table(job.output.verdicts, verdict_table(table, results, cohorts, settings.covariates, settings.permutations))


if __name__ == "__main__":
    execute(main)
