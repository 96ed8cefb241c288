# From a source to a checked cohort.


rule source:
    output:
        step("sources/{cohort}.json"),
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
        study=lambda wildcards: DESIGN.inputs[wildcards.cohort],
        regions=lambda wildcards: DESIGN.needs(wildcards.cohort, Material.COVARIANCE, Material.CAUSAL),
        scans=lambda wildcards: DESIGN.needs(wildcards.cohort, *set(Material) - {Material.COVARIATES, Material.TABLE}),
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
        "results/cohorts/{cohort}/acquisition.json",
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
        study=lambda wildcards: DESIGN.inputs[wildcards.cohort],
        protocols=lambda wildcards: DESIGN.protocols(wildcards.cohort),
        embedded=lambda wildcards: DESIGN.embeds(wildcards.cohort),
        files=own_files,
        code=code("cohort"),
    script:
        "../scripts/cohort.py"


rule quality:
    input:
        subjects=subjects_file("{cohort}"),
        regions="results/cohorts/{cohort}/regions.tsv",
        series=lambda w: [plan().region_files(w.cohort).series] if plan().facts[w.cohort].series else [],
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
        describe=STUDY["describe"],
        code=code("quality"),
    script:
        "../scripts/quality.py"
