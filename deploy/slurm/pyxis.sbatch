#!/usr/bin/env bash
# Usage: sbatch --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 pyxis.sbatch IMAGE python train.py
# Use the packaged plugin and nccl-vault, which need only glibc of the image.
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
container=(--container-image="${1:?give the image}")
shift

# shellcheck source=deploy/slurm/prologue.sh
source "$prefix/share/nccl-env-vault/slurm/prologue.sh" || exit

launcher=()
if [[ $NCCL_ENV_PLUGIN != none ]]; then
  # The guard and the chained plugin were chosen for the host. This chooses them for the image.
  command=$prefix/bin/nccl-vault
  launcher=("$command" exec --plugin --)
  _nccl_vault_lift_guard
  [[ ${NCCL_ENV_VAULT_NEXT-} != "${NCCL_VAULT_CHAINED-}" ]] || unset NCCL_ENV_VAULT_NEXT

  # Each has the same path inside as outside, so the variables hold in both.
  mounts=$NCCL_ENV_VAULT_CACHE_DIR:$NCCL_ENV_VAULT_CACHE_DIR
  for file in "$NCCL_ENV_PLUGIN" "$command" "$VAULT_CACERT"; do mounts+=,$file:$file:ro; done
  records=$NCCL_ENV_VAULT_REPORT
  if [[ $records == /* && $records != *[,:[:space:]]* ]] && _nccl_vault_on_each_node mkdir -p "$records"; then
    mounts+=,$records:$records
  else
    NCCL_ENV_VAULT_REPORT=stderr # A folder that cannot be mounted must not stop the job.
  fi
  container+=(--container-mounts="$mounts")
fi

# The image's variables win over the job's, but for those named here.
names=$(compgen -e | grep -E '^(VAULT|NCCL_ENV)_' | paste -sd,)
container+=(--container-env="$names")

if [[ $NCCL_ENV_PLUGIN != none ]]; then
  # NCCL does not say why a plugin fails to load in the image.
  _nccl_vault_on_each_node --nodes=1 --ntasks=1 "${container[@]}" "${launcher[@]}" "$command" check
fi

srun --kill-on-bad-exit=1 "${container[@]}" "${launcher[@]}" "$@"
