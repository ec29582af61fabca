#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 example.sbatch python train.py
#SBATCH --job-name=train

set -euo pipefail

# Neither is a secret. Write your site's values here, or export them before sbatch.
export VAULT_ADDR=${VAULT_ADDR:?}
export NCCL_VAULT_ROLE_ID=${NCCL_VAULT_ROLE_ID:?}
prefix=${NCCL_VAULT_PREFIX:-/usr}

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" --each-rank || exit

srun --kill-on-bad-exit=1 \
  "$prefix/bin/nccl-vault" exec --plugin ${NCCL_VAULT_NCCL:+--nccl "$NCCL_VAULT_NCCL"} -- "$@"
