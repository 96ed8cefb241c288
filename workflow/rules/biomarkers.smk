# Group statistics on the features.


def region_files(wildcards):
    return plan().region_files(wildcards.cohort)._asdict()


def site_files(wildcards):
    files = [plan().region_files(cohort) for cohort in plan().two_step_sites()]
    return {key: [getattr(one, key) for one in files] for key in layout.RegionFiles._fields}


rule edges:
    input:
        unpack(region_files),
        predictions=lambda w: files_of(rules.predict.output.predictions, plan().selecting(w.cohort)),
        selections=lambda w: files_of(rules.explain.output.selections, plan().selecting(w.cohort)),
        directions=lambda w: f"{STEPS}/directions/{plan().facts[w.cohort].series['all']}.npy",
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
        offered=lambda w: [task.analysis.features for task in plan().selecting(w.cohort)],
        covariates=STUDY["covariates"],
        shuffles=STUDY["biomarkers"]["shuffles"],
        seed=STUDY["seed"],
        code=code("edges"),
    script:
        "../scripts/edges.py"


rule site_tests:
    input:
        unpack(site_files),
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
        cohorts=lambda _: plan().two_step_sites(),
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
        STEPS + "/atlases/{cohort}.json",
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
        atlases=lambda w: voxel_atlases(STUDY, w.cohort),
        study={key: STUDY[key] for key in ("mirrors", "cache")},
        code=code("voxel_atlases"),
    script:
        "../scripts/voxel_atlases.py"


rule voxel_maps:
    input:
        features=lambda w: recipe(w).files,
        mask=lambda w: ancient(recipe(w).mask),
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
        recipe=recipe,
        atlases=lambda w: voxel_atlases(STUDY, w.cohort),  # named here so that an edit to one is seen
        code=code("voxel_maps"),
    script:
        "../scripts/voxel_maps.py"
