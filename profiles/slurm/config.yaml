# snakemake --profile profiles/slurm --default-resources slurm_account=ACCOUNT slurm_partition=PARTITION
# Add --slurm-qos QOS if your site needs one. See docs/clusters.md.
executor: slurm
jobs: 100
cores: 8 # the most threads for one job, or for one batch
local-cores: 4 # downloads run on the login node
retries: 2 # memory and time double on each retry
latency-wait: 60

# Short jobs are submitted in batches: each group below is one submission.
groups:
  - quality=quality
  - figures=figures
  - lle_figure=maps
  - voxel_maps=maps
group-components:
  - quality=10000
  - figures=10000
  - maps=10000
  - embed_0=10000
  - embed_1=10000
  - embed_2=10000
  - embed_3=10000
  - embed_4=10000
  - embed_5=10000
  - embed_6=10000
  - embed_7=10000
  - embed_8=10000
  - embed_9=10000
  - embed_a=10000
  - embed_b=10000
  - embed_c=10000
  - embed_d=10000
  - embed_e=10000
  - embed_f=10000
