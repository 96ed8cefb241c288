# From a source to a checked cohort.


rule source:
    output:
        "results/steps/sources/{cohort}.json",
    log:
        "logs/source/{cohort}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        cohort=cohort_settings,
        study=input_settings(STUDY),
        regions=lambda wildcards: uses_regions(STUDY, wildcards.cohort),
        files=own_files,
        code=code("source", "sources/**/*.py"),
    script:
        "../scripts/source.py"


checkpoint cohort:
    input:
        cohort_sources,
    output:
        manifest("{cohort}"),
        multiext("results/cohorts/{cohort}/", "subjects.tsv", "excluded.tsv", "counts.tsv", "regions.tsv", "inputs.tsv"),
    log:
        "logs/cohort/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        cohort=cohort_settings,
        study=input_settings(STUDY),
        protocols=lambda wildcards: demands(STUDY, wildcards.cohort),
        files=own_files,
        code=code("cohort"),
    script:
        "../scripts/cohort.py"


rule quality:
    input:
        subjects=layout.subjects_file("{cohort}"),
        regions="results/cohorts/{cohort}/regions.tsv",
        series=cohort_series,
    output:
        participants="results/cohorts/{cohort}/participants.tsv",
        coverage="results/cohorts/{cohort}/coverage.tsv",
        motion="results/cohorts/{cohort}/motion.json",
    log:
        "logs/quality/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        covariates=STUDY["covariates"],
        code=code("quality"),
    script:
        "../scripts/quality.py"
