# Tables, figures, exports and the report.

FORMATS = ["tsv", "md", "tex"]
PUBLISHED_VALUES = "resources/published-*"


rule two_step_accuracy:
    input:
        rules.score.output.accuracy,
        MANIFESTS,
    output:
        report(
            expand("results/paper/two-step/table{n}.{format}", n=[1, 2, 3], format=FORMATS),
            caption="../report/paper.rst",
            category="Two-step paper",
        ),
    log:
        "logs/two_step_accuracy.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        sites=PUBLISHED,
        origin=lambda _: plan().origin(STUDY["cohorts"]),
        code=code("two_step_accuracy", PUBLISHED_VALUES),
    script:
        "../scripts/two_step_accuracy.py"


rule two_step_biomarkers:
    input:
        **rules.site_tests.output,
        regions=lambda wildcards: site_files(wildcards)["regions"][0],
    output:
        report(
            expand("results/paper/two-step/table{n}.{format}", n=range(4, 9), format=FORMATS),
            caption="../report/paper.rst",
            category="Two-step paper",
        ),
        report(
            expand("results/paper/two-step/figure{n}.{format}", n=range(1, 7), format=["png", "pdf"]),
            caption="../report/paper.rst",
            category="Two-step paper",
        ),
    log:
        "logs/two_step_biomarkers.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        sites=PUBLISHED,
        origin=lambda _: plan().origin(plan().two_step_sites()),
        simulated=lambda _: plan().facts[plan().two_step_sites()[0]].simulated,
        seed_region=STUDY["biomarkers"]["seed_region"],
        code=code("two_step_biomarkers", PUBLISHED_VALUES),
    script:
        "../scripts/two_step_biomarkers.py"


rule lle_tables:
    input:
        accuracy=rules.score.output.accuracy,
        subjects=lambda _: files_of(subjects_file("{cohort}"), plan().by_volume()),
        choices=lambda _: files_of(rules.choose_volumes.output[0], plan().by_volume()),
        regions=lambda _: files_of(rules.voxel_maps.output.regions, plan().by_volume("lle")),
    output:
        report(
            expand("results/paper/lle/{name}.{format}", name=["table1", "table2", "regions"], format=FORMATS),
            caption="../report/paper.rst",
            category="LLE paper",
        ),
    log:
        "logs/lle_tables.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        tasks=lambda _: plan().by_volume(),
        maps=lambda _: plan().by_volume("lle"),
        radius=STUDY["lle"]["radius"],
        sites=PUBLISHED,
        origin=lambda _: plan().origin([task.cohort for task in plan().by_volume()]),
        code=code("lle_tables", PUBLISHED_VALUES),
    script:
        "../scripts/lle_tables.py"


rule lle_figure:
    input:
        **rules.voxel_maps.output,
        mask=lambda w: ancient(recipe(w).mask),
        choice=rules.choose_volumes.output[0],
    output:
        png=report(
            "results/paper/lle/maps/{cohort}/{analysis}.png", caption="../report/paper.rst", category="LLE paper"
        ),
        pdf="results/paper/lle/maps/{cohort}/{analysis}.pdf",
    log:
        "logs/lle_figure/{cohort}/{analysis}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        simulated=is_simulated,
        code=code("lle_figure"),
    script:
        "../scripts/lle_figure.py"


rule export:
    input:
        unpack(region_files),
    output:
        directory("results/exports/{cohort}"),
    log:
        "logs/export/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("export"),
    script:
        "../scripts/export.py"


rule figures:
    input:
        **rules.trust.output,
        **rules.quality.output,
        manifests=MANIFESTS,
        subjects=subjects_file("{cohort}"),
        drawn=lambda w: drawn_files(w.cohort),
    output:
        report(
            directory("results/figures/{cohort}"),
            patterns=["{name}.png"],
            caption="../report/scores.rst",
            category="Scores",
        ),
    log:
        "logs/figures/{cohort}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        sites=PUBLISHED,
        tasks=lambda w: [task for task in plan().tasks if task.cohort == w.cohort],
        code=code("figures", PUBLISHED_VALUES),
    script:
        "../scripts/figures.py"


rule report:
    input:
        rules.score.output,
        rules.trust.output,
        expand(rules.cohort.output, cohort=DESIGN.own_cohorts),
        lambda _: expand(rules.figures.output, cohort=plan().reported),
        lambda _: files_of(rules.predict.output.predictions, plan().chosen),
        quality_files,
        explanation_files,
        outside_summaries,
        biomarkers=described_files,
        papers=wanted_paper_files,
    output:
        "results/report.html",
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        config=STUDY,
        cohorts=lambda _: plan().reported,
        skipped=lambda _: plan().skipped,
        tasks=lambda _: plan().tasks,
        code=code("report", PUBLISHED_VALUES, "resources/references.tsv", "report/*.css", "report/*.html", "**/*.py"),
    script:
        "../scripts/report.py"
