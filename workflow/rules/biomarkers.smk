# Group statistics on the features.


rule edges:
    input:
        subjects=subjects_file("{cohort}"),
        regions=regions_file("{cohort}"),
        series=lambda w: plan().region_files(w.cohort).series,
        estimates=lambda w: [plan().region_files(w.cohort).estimates] * (w.cohort in plan().causal_cohorts()),
        predictions=lambda w: files_of(rules.predict.output.predictions, plan().selecting(w.cohort)),
        selections=lambda w: files_of(rules.explain.output.selections, plan().selecting(w.cohort)),
    output:
        edges="results/biomarkers/{cohort}/edges.tsv",
        networks="results/biomarkers/{cohort}/networks.tsv",
        components="results/biomarkers/{cohort}/components.tsv",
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


rule graph:
    input:
        unpack(region_files),
    output:
        graph="results/biomarkers/{cohort}/graph.tsv",
        confounders="results/biomarkers/{cohort}/confounders.tsv",
    log:
        "logs/graph/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("graph"),
    script:
        "../scripts/graph.py"


rule map_tests:
    input:
        subjects=subjects_file("{cohort}"),
        maps=lambda w: plan().map_files(w.cohort, w.measure).maps,
        mask=lambda w: ancient(plan().map_files(w.cohort, w.measure).mask),
    output:
        t="results/biomarkers/{cohort}/{measure}_t.nii.gz",
        t_corrected="results/biomarkers/{cohort}/{measure}_t_corrected.nii.gz",
        log_p="results/biomarkers/{cohort}/{measure}_log_p.nii.gz",
        clusters="results/biomarkers/{cohort}/{measure}_clusters.tsv",
    log:
        "logs/map_tests/{cohort}-{measure}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        covariates=STUDY["covariates"],
        shuffles=STUDY["biomarkers"]["shuffles"],
        seed=STUDY["seed"],
        code=code("map_tests"),
    script:
        "../scripts/map_tests.py"


rule biomarker_figures:
    input:
        unpack(lambda w: edge_tables(w.cohort)),
        regions=regions_file("{cohort}"),
        maps=lambda w: expand(rules.map_tests.output.t_corrected, cohort=w.cohort, measure=plan().measures(w.cohort)),
    output:
        report(
            directory("results/biomarkers/{cohort}/figures"),
            patterns=["{name}.png"],
            caption="../report/scores.rst",
            category="Biomarkers",
        ),
    log:
        "logs/biomarker_figures/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        measures=lambda w: plan().measures(w.cohort),
        simulated=lambda w: plan().facts[w.cohort].simulated,
        code=code("biomarker_figures"),
    script:
        "../scripts/biomarker_figures.py"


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
        covariates=STUDY["covariates"],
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
        step("atlases/{cohort}.json"),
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
