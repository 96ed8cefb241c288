# Group statistics on the features.


rule edges:
    input:
        unpack(regional_files),
        unpack(edge_files),
    output:
        edges="results/biomarkers/{cohort}/edges.tsv",
        graph="results/biomarkers/{cohort}/graph.tsv",
        confounders="results/biomarkers/{cohort}/confounders.tsv",
    log:
        "logs/edges/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        offered=offered_features,
        covariates=STUDY["covariates"],
        shuffles=STUDY["biomarkers"]["shuffles"],
        seed=STUDY["seed"],
        code=code("edges"),
    script:
        "../scripts/edges.py"


rule site_tests:
    input:
        unpack(two_step_files),
    output:
        signs="results/biomarkers/site_signs.npz",
        edges="results/biomarkers/consistent_edges.tsv",
        counts="results/biomarkers/consistent_counts.tsv",
        scores="results/biomarkers/consistent_scores.tsv",
        graphs="results/biomarkers/graph_tests.tsv",
        findings="results/biomarkers/findings.tsv",
    log:
        "logs/site_tests.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        cohorts=lambda _: two_step_cohorts(),
        shuffles=STUDY["biomarkers"]["shuffles"],
        seed_region=STUDY["biomarkers"]["seed_region"],
        seed=STUDY["seed"],
        code=code("site_tests"),
    script:
        "../scripts/site_tests.py"


rule voxel_atlases:
    input:
        manifest("{cohort}"),
    output:
        "results/steps/atlases/{cohort}.json",
    log:
        "logs/voxel_atlases/{cohort}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        atlases=voxel_atlases,
        study={key: STUDY[key] for key in ("mirrors", "cache")},
        code=code("voxel_atlases"),
    script:
        "../scripts/voxel_atlases.py"


rule voxel_maps:
    input:
        unpack(dataset_files),
        mask=training_mask,
        choice=rules.choose_volumes.output[0],
        atlases=rules.voxel_atlases.output[0],
    output:
        t="results/biomarkers/{cohort}/{analysis}/t.nii.gz",
        t_uncorrected="results/biomarkers/{cohort}/{analysis}/t_uncorrected.nii.gz",
        t_fdr="results/biomarkers/{cohort}/{analysis}/t_fdr.nii.gz",
        regions="results/biomarkers/{cohort}/{analysis}/regions.tsv",
    log:
        "logs/voxel_maps/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        task=task,
        code=code("voxel_maps"),
    script:
        "../scripts/voxel_maps.py"
