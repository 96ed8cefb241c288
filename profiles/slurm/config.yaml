# snakemake --profile profiles/slurm --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
# Add --slurm-qos QOS if your site needs one. See docs/clusters.md.
executor: slurm
jobs: 100
cores: 8 # the most threads for one job, or for one batch
local-cores: 4 # downloads run on the login node
retries: 2 # memory and time double on each retry
latency-wait: 60

# Short jobs are submitted in batches.
groups:
  - embed=embed
  - quality=quality
  - figures=figures
  - lle_figure=maps
  - voxel_maps=maps
group-components:
  - embed=24
  - quality=24
  - figures=24
  - maps=24
