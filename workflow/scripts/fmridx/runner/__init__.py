"""Running a study with Snakemake: what the terminal shows, which jobs are redone, and which files are kept."""
