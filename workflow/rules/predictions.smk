# Classifiers under protocols. Each job loops over its own folds and permutations.


rule predict:
    input:
        lambda w: recipe(w).files,
    output:
        predictions=predictions_file("{cohort}", "{analysis}"),
        selections=step("folds/{cohort}/{analysis}/selections.tsv"),
        pattern=step("folds/{cohort}/{analysis}/pattern.tsv"),
        condensed=step("folds/{cohort}/{analysis}/condensed.npz"),
    log:
        "logs/predict/{cohort}/{analysis}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        recipe=recipe,
        code=analysis_code("predict"),
    script:
        "../scripts/predict.py"


rule explain:
    input:
        selections=rules.predict.output.selections,
        pattern=rules.predict.output.pattern,
        regions=regions_file("{cohort}"),
        mask=lambda w: [ancient(recipe(w).mask)] if recipe(w).parts[0].maps else [],
    output:
        selections="results/selections/{cohort}/{analysis}.tsv",
        pattern="results/biomarkers/{cohort}/{analysis}/pattern.tsv",
    log:
        "logs/explain/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("explain"),
    script:
        "../scripts/explain.py"


rule permute:
    input:
        lambda w: recipe(w).files,
        rules.predict.output.predictions,
        condensed=rules.predict.output.condensed,
    output:
        permutations_file("{cohort}", "{analysis}"),
    log:
        "logs/permute/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        task=test_of,
        code=analysis_code("permute"),
    script:
        "../scripts/permute.py"


rule subsets:
    input:
        lambda w: recipe(w).files,
        condensed=rules.predict.output.condensed,
    output:
        step("subsets/{cohort}/{analysis}.json"),
    log:
        "logs/subsets/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        recipe=recipe,
        motion=STUDY["low_motion_variant"],
        learning=STUDY["learning_curve"],
        code=analysis_code("subsets"),
    script:
        "../scripts/subsets.py"


rule choose_volumes:
    input:
        features=training_files,
        mask=lambda w: ancient(recipe(w).mask),
    output:
        step("choices/{cohort}/{analysis}.json"),
    log:
        "logs/choose_volumes/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        recipe=recipe,
        code=analysis_code("choose_volumes"),
    script:
        "../scripts/choose_volumes.py"
