"""The folders of a study, relative to its root."""

RESULTS = "results"
COHORTS = f"{RESULTS}/cohorts"
STEPS = f"{RESULTS}/steps"  # intermediate files


def subjects_file(cohort: str) -> str:
    return f"{COHORTS}/{cohort}/subjects.tsv"


def regions_file(cohort: str) -> str:
    return f"{COHORTS}/{cohort}/regions.tsv"


def acquisition_file(cohort: str) -> str:
    return f"{COHORTS}/{cohort}/acquisition.json"


def predictions_file(cohort: str, analysis: str) -> str:
    return f"{RESULTS}/predictions/{cohort}/{analysis}.tsv"


def permutations_file(cohort: str, analysis: str) -> str:
    return f"{RESULTS}/permutations/{cohort}/{analysis}.json"
