# Classifiers under protocols. Each job loops over its own folds and permutations.


rule predict:
    input:
        features=lambda w: recipe(w).files,
        regions=regions_file("{cohort}"),
    output:
        predictions=predictions_file("{cohort}", "{analysis}"),
        selections="results/selections/{cohort}/{analysis}.tsv",
    log:
        "logs/predict/{cohort}/{analysis}.log",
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


rule permute:
    input:
        features=lambda w: recipe(w).training.files,
        predictions=rules.predict.output.predictions,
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
        recipe=recipe,
        permutations=STUDY["permutations"],
        folds=STUDY["kfold"]["folds"],
        code=analysis_code("permute"),
    script:
        "../scripts/permute.py"


rule choose_volumes:
    input:
        features=lambda w: recipe(w).training.files,
        mask=lambda w: ancient(recipe(w).mask),
    output:
        STEPS + "/choices/{cohort}/{analysis}.json",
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
