#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 apptainer.sbatch IMAGE python train.py
# Use the packaged plugin and nccl-vault, which need only glibc of the image.
# The container sees none of your files but those that APPTAINER_BIND names.
#SBATCH --job-name=train

set -euo pipefail

# Neither is a secret. Write your site's values here, or export them before sbatch.
export VAULT_ADDR=${VAULT_ADDR:?}
export NCCL_VAULT_ROLE_ID=${NCCL_VAULT_ROLE_ID:?}
prefix=${NCCL_VAULT_PREFIX:-/usr}
image=${1:?give the image}
shift

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" --each-rank || exit

srun --kill-on-bad-exit=1 "$prefix/share/nccl-env-vault/slurm/apptainer-exec" \
  --containall --nv "$image" -- "$@"
