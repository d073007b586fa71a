# The same study on a Slurm cluster; docs/clusters.md is the manual. The rules `train`, `implied`
# and `evaluate_large` are submitted, with requests that follow from each job's size. The rest run
# beside Snakemake. Add no `cores` here: it would cap the threads of submitted jobs too.
executor: slurm
jobs: 64

# A training that is cancelled or runs out of time resumes from its checkpoint.
retries: 3
show-failed-logs: true
# Seconds that a network file system may take to show a finished job's files.
latency-wait: 60

# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# Otherwise a job's command passes through one more shell, which expands $ in paths and values.
slurm-pass-command-as-script: true

# What your cluster needs. These rules have jobs with a GPU and jobs without:
# default-resources:
#   slurm_account: my_project
#   slurm_partition: cpu,gpu
# With device=cuda every training has a GPU, so it can name a type:
# set-resources:
#   train:
#     gpu_model: a100
