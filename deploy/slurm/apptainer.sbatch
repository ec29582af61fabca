#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 apptainer.sbatch IMAGE python train.py
# Use the packaged plugin and nccl-vault, which need only glibc of the image.
# The container sees none of your files but those that APPTAINER_BIND names.
#SBATCH --job-name=train

set -euo pipefail

# None of these is a secret. Write your site's values here, or export them before sbatch.
export VAULT_ADDR=${VAULT_ADDR:?}
export VAULT_CACERT=${VAULT_CACERT:?} # The cache is shared only among those who trust the same CAs.
export NCCL_VAULT_ROLE_ID=${NCCL_VAULT_ROLE_ID:?}
export NCCL_VAULT_SECRET_ID_FILE=${NCCL_VAULT_SECRET_ID_FILE:-$HOME/.config/nccl-vault/secret-id}
export NCCL_VAULT_STRICT=${NCCL_VAULT_STRICT:-1}
export NCCL_ENV_VAULT_REPORT=${NCCL_ENV_VAULT_REPORT:-$PWD/nccl-records} # For nccl-vault explain.
prefix=${NCCL_VAULT_PREFIX:-/usr}
image=${1:?give the image}
shift

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" || exit

srun --kill-on-bad-exit=1 "$prefix/share/nccl-env-vault/slurm/apptainer-exec" \
  --containall --nv "$image" -- "$@"
