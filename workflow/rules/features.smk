# Features. No input here holds a diagnosis. Sets, scans and masks are named by their content, so they are marked
# `ancient`: writing one again is no reason to redo a job.


rule series:
    input:
        ancient(step("sets/{scans}.json")),
    output:
        layout.series_file("{scans}"),
    log:
        "logs/series/{scans}.log",
    priority: 2
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("series"),
    script:
        "../scripts/series.py"


rule two_step:
    input:
        series=layout.series_file("{fitted}"),
    output:
        model=layout.model_file("{settings}", "{fitted}"),
        features=layout.causal_file("{settings}", "{fitted}", "{fitted}"),
    log:
        "logs/two_step/{settings}-{fitted}.log",
    priority: 2  # the longest chain of jobs starts here
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        settings=lambda wildcards: DESIGN.two_step_settings(wildcards.settings),
        code=code("two_step"),
    script:
        "../scripts/two_step.py"


rule two_step_transform:
    input:
        series=layout.series_file("{scans}"),
        model=layout.model_file("{settings}", "{fitted}"),
    output:
        features=layout.causal_file("{settings}", "{fitted}", "{scans}"),
    log:
        "logs/two_step_transform/{settings}-{fitted}-{scans}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        settings=lambda wildcards: DESIGN.two_step_settings(wildcards.settings),
        code=code("two_step"),
    script:
        "../scripts/two_step.py"


rule influences:
    input:
        series=layout.series_file("{scans}"),
        model=layout.model_file("{settings}", "{fitted}"),
    output:
        layout.estimates_file("{settings}", "{fitted}", "{scans}"),
    log:
        "logs/influences/{settings}-{fitted}-{scans}.log",
    priority: 1
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        splits=STUDY["biomarkers"]["splits"],
        seed=STUDY["seed"],
        code=code("influences"),
    script:
        "../scripts/influences.py"


rule local_maps:
    input:
        mask=ancient(layout.mask_file("{mask}")),
        scans=ancient(step("sets/{scans}.json")),
    output:
        layout.maps_file("{measure}", "{mask}", "{scans}"),
    log:
        "logs/local_maps/{measure}-{mask}-{scans}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("local_maps", "features/local.py"),
    script:
        "../scripts/local_maps.py"


rule lle_reference:
    input:
        mask=ancient(step("masks/{mask}.nii.gz")),
    output:
        layout.REFERENCE,
    log:
        "logs/lle_reference/{mask}-{radius}-{components}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("lle_reference"),
    script:
        "../scripts/lle_reference.py"


rule embed:
    input:
        mask=ancient(step("masks/{mask}.nii.gz")),
        scan=ancient(step("scans/{scan}.json")),
        reference=rules.lle_reference.output[0],
    output:
        layout.MODES,
    log:
        "logs/embed/{mask}-{radius}-{components}-{regularization}-{scan}.log",
    group:
        # On a cluster, sixteen batches. Snakemake's own batching merges without end after a checkpoint.
        lambda wildcards: f"embed_{wildcards.scan[0]}"
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("embed"),
    script:
        "../scripts/embed.py"


rule baseline_volumes:
    input:
        mask=ancient(step("masks/{mask}.nii.gz")),
        scans=ancient(step("sets/{scans}.json")),
    output:
        directory(layout.BASELINE_VOLUMES),
    log:
        "logs/baseline_volumes/{method}-{mask}-{components}-{scans}.log",
    conda:
        ENVIRONMENT
    threads: threads_needed
    resources:
        mem_mb=memory_needed,
        runtime=minutes_needed,
    params:
        code=code("baseline_volumes"),
    script:
        "../scripts/baseline_volumes.py"
