# Classifiers under protocols. Each job loops over its own folds and permutations.


rule predict:
    input:
        unpack(dataset_files),
    output:
        predictions=layout.predictions_file("{cohort}", "{analysis}"),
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
        task=task,
        code=classifier_code("predict"),
    script:
        "../scripts/predict.py"


rule permute:
    input:
        unpack(training_files),
        predictions=split_predictions,
    output:
        "results/permutations/{cohort}/{analysis}.json",
    log:
        "logs/permute/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        task=task,
        test={"permutations": STUDY["permutations"], "folds": STUDY["kfold"]["folds"]},
        code=classifier_code("permute"),
    script:
        "../scripts/permute.py"


rule choose_volumes:
    input:
        unpack(training_files),
        mask=training_mask,
    output:
        "results/steps/choices/{cohort}/{analysis}.json",
    log:
        "logs/choose_volumes/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        task=task,
        code=code("choose_volumes"),
    script:
        "../scripts/choose_volumes.py"
