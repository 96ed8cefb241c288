# Metrics, tests and verdicts, from the stored predictions.


def scored_files(tasks):
    """The causal features come too, because they say whether their fit converged."""
    causal = [path for task in tasks for part in task.recipe.parts for path in part.causal]
    return files_of(rules.predict.output.predictions, tasks) + causal


rule score:
    input:
        lambda _: scored_files(plan().chosen),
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
        tasks=lambda _: plan().chosen,
        code=code("score"),
    script:
        "../scripts/score.py"


rule trust:
    input:
        lambda _: scored_files(plan().tasks),
        lambda _: files_of(rules.permute.output[0], [task for task in plan().tasks if task.tested]),
        subjects=[subjects_file(cohort) for cohort in STUDY["cohorts"]],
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
        tasks=lambda _: plan().tasks,
        cohorts=list(STUDY["cohorts"]),
        covariates=STUDY["covariates"],
        permutations=STUDY["permutations"],
        code=code("trust"),
    script:
        "../scripts/trust.py"
