#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 example.sbatch python train.py
#SBATCH --job-name=train

set -euo pipefail

# None of these is a secret. Write your site's values here, or export them before sbatch.
export VAULT_ADDR=${VAULT_ADDR:?}
export NCCL_VAULT_ROLE_ID=${NCCL_VAULT_ROLE_ID:?}
export NCCL_VAULT_SECRET_ID_FILE=${NCCL_VAULT_SECRET_ID_FILE:-$HOME/.config/nccl-vault/secret-id}
export NCCL_VAULT_STRICT=${NCCL_VAULT_STRICT:-1}
export NCCL_ENV_VAULT_REPORT=${NCCL_ENV_VAULT_REPORT:-$PWD/nccl-records} # For nccl-vault explain.
prefix=${NCCL_VAULT_PREFIX:-/usr}

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" || exit

srun --kill-on-bad-exit=1 "$@"
