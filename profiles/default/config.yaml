# Snakemake uses these for every run of this workflow.
rerun-incomplete: true # redo whatever a killed job left behind
keep-going: true # report every cohort's problems in one run
scheduler: greedy
quiet: reason
# Not `code`, which goes by a script's modification time. Each rule's parameters hold a fingerprint of its code.
rerun-triggers: [mtime, params, input, software-env]
