# Frozen models: making them, and summing up how one from elsewhere did.


rule freeze:
    input:
        lambda w: freezing(w).files,
        lambda w: scored_files([task(w)]),
        trust=rules.trust.output.trust,
    output:
        model="results/models/{cohort}/{analysis}.npz",
        card="results/models/{cohort}/{analysis}.card.md",
    log:
        "logs/freeze/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        freezing=freezing,
        code=analysis_code("freeze"),
    script:
        "../scripts/freeze.py"


rule outside_summary:
    input:
        lambda w: scored_files([task(w)]),
        trust=rules.trust.output.trust,
        acquisition=acquisition_file("{cohort}"),
    output:
        "results/summaries/{cohort}/{analysis}.json",
    log:
        "logs/outside_summary/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        task=task,
        code=code("outside_summary"),
    script:
        "../scripts/outside_summary.py"
