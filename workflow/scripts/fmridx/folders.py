"""The folders of a study, relative to its root."""

RESULTS = "results"
COHORTS = f"{RESULTS}/cohorts"
STEPS = f"{RESULTS}/steps"  # intermediate files
