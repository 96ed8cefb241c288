# Metrics, tests and verdicts, from the stored predictions.

TRUST_TABLES = "trust verdicts checks power variants learning roc probabilities calibration subgroups".split()


rule score:
    input:
        lambda _: scored_files(plan().chosen),
    output:
        accuracy=table("accuracy"),
        regression=table("regression"),
        sites=table("sites"),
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
        judged_files,
        subsets=lambda _: files_of(rules.subsets.output[0], plan().with_subsets()),
    output:
        **{name: table(name) for name in TRUST_TABLES},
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
        variants=lambda _: plan().variants,
        leads=lambda _: {task.cohort: task.name for task in plan().leads},
        with_subsets=lambda _: plan().with_subsets(),
        simulated=lambda _: {cohort: plan().facts[cohort].simulated for cohort in plan().reported},
        effect=STUDY["effect"],
        code=code("trust"),
    script:
        "../scripts/trust.py"
