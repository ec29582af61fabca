#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 pyxis.sbatch IMAGE python train.py
# Use the packaged plugin and nccl-vault, which need only glibc of the image.
#SBATCH --job-name=train

set -euo pipefail

# Neither is a secret. Write your site's values here, or export them before sbatch.
export VAULT_ADDR=${VAULT_ADDR:?}
export NCCL_VAULT_ROLE_ID=${NCCL_VAULT_ROLE_ID:?}
prefix=${NCCL_VAULT_PREFIX:-/usr}
container=(--container-image="${1:?give the image}")
shift

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" --each-rank || exit

nccl_vault_mounts=() nccl_vault_names=() nccl_vault_launcher=()
plan=$("$prefix/bin/nccl-vault" env --plugin --format container)
eval "$plan"

mounts=
for ((at = 0; at < ${#nccl_vault_mounts[@]}; at += 3)); do
  from=${nccl_vault_mounts[at]} to=${nccl_vault_mounts[at + 1]}
  if [[ $to == "${NCCL_ENV_VAULT_REPORT-}" && $from == *[,:[:space:]]* ]]; then
    NCCL_ENV_VAULT_REPORT=stderr # Pyxis cannot mount it, and that must not stop the job.
  else
    mounts+=,$from:$to
    [[ ${nccl_vault_mounts[at + 2]} == rw ]] || mounts+=:ro
  fi
done
[[ ! $mounts ]] || container+=(--container-mounts="${mounts#,}")
# The image's variables win over the job's, but for those named here.
container+=(--container-env="$(IFS=, && echo "${nccl_vault_names[*]}")")

srun --kill-on-bad-exit=1 "${container[@]}" "${nccl_vault_launcher[@]}" "$@"
