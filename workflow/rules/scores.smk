# Metrics, tests and verdicts, from the stored predictions.


rule score:
    input:
        run_files(trust=False),
    output:
        accuracy=report("results/tables/accuracy.tsv", caption="../report/scores.rst", category="Scores"),
        sites=report("results/tables/sites.tsv", caption="../report/scores.rst", category="Scores"),
    log:
        "logs/score.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        runs=lambda _: described_runs(trust=False),
        code=code("score"),
    script:
        "../scripts/score.py"


rule trust:
    input:
        run_files(trust=True),
        subjects=[layout.subjects_file(cohort) for cohort in COHORTS],
    output:
        trust=report("results/tables/trust.tsv", caption="../report/scores.rst", category="Scores"),
        verdicts=report("results/tables/verdicts.tsv", caption="../report/scores.rst", category="Scores"),
        roc="results/tables/roc.tsv",
    log:
        "logs/trust.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        runs=lambda _: described_runs(trust=True),
        cohorts=list(COHORTS),
        primary=STUDY["primary"],
        covariates=STUDY["covariates"],
        permutations=STUDY["permutations"],
        code=code("trust"),
    script:
        "../scripts/trust.py"
