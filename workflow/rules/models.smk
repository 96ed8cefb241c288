# Frozen models: making them, and summing up how one from elsewhere did.


def freezing(wildcards):
    return plan().to_freeze(wildcards.cohort, wildcards.analysis)


@cache
def say_once(sentence):
    logger.warning(sentence)


def model_files(wildcards):
    """If no analysis can be frozen, asking for their files gives the reason as an error."""
    trained = [task for task in plan().chosen if not task.analysis.model]
    built_in = [task for task in trained if task.analysis.classifier != "own"]
    for task in trained if built_in else []:
        if task not in built_in:
            say_once(f"Analysis {task.name} is left out. {OWN_ESTIMATOR}")
    return files_of(rules.freeze.output.model, built_in or trained)


def outside_summaries(wildcards):
    return files_of(rules.outside_summary.output[0], plan().outside())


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
