# shellcheck shell=bash
# Gives every rank of a Slurm job the same version of the secret. Needs bash 4.4. In the job's script:
#
#   source PREFIX/share/nccl-env-vault/slurm/prologue.sh || exit
#
#   NCCL_VAULT_ROLE_ID, NCCL_VAULT_SECRET_ID_FILE  log in with this AppRole
#   NCCL_VAULT_TOKEN_FILE                          or take the token from this file
#   NCCL_VAULT_NCCL        a libnccl.so.2 that each node proves the plugin with
#   NCCL_VAULT_CACHE_ROOT  a local folder for the job's cache (/dev/shm)
#   NCCL_VAULT_PREFIX      where the plugin and nccl-vault are installed (with this file)

_nccl_vault_say() { printf 'nccl-vault prologue: %s\n' "$*" >&2; }

# Whether the variable still has the value that this shell started with.
_nccl_vault_was_queued() {
  local assignment
  [[ ${!1} ]] || return
  while IFS= read -rd '' assignment; do
    [[ $assignment != "$1=${!1}" ]] || return 0
  done <"/proc/$$/environ"
  return 1
}

_nccl_vault_drop_inherited() {
  if _nccl_vault_was_queued VAULT_TOKEN; then
    _nccl_vault_say "ignores the VAULT_TOKEN that was submitted with the job;" \
      "Slurm has stored it, so revoke it, and unset it before sbatch"
    unset VAULT_TOKEN
  fi
  if _nccl_vault_was_queued NCCL_ENV_VAULT_AS_OF; then
    # With the job's mark it is the site's TaskProlog's, and no mistake.
    [[ $NCCL_VAULT_JOB == "$SLURM_JOB_ID" ]] ||
      _nccl_vault_say "ignores the NCCL_ENV_VAULT_AS_OF that was submitted with the job;" \
        "to use one, set it in the job's script"
    unset NCCL_ENV_VAULT_AS_OF
  fi
  unset NCCL_ENV_VAULT_PINNED NCCL_ENV_VAULT_CACHE_DIR
}

# With no source named, the plugin's own settings find the credential.
_nccl_vault_get_token() {
  if [[ $NCCL_VAULT_ROLE_ID$NCCL_VAULT_SECRET_ID_FILE$NCCL_VAULT_TOKEN_FILE ]]; then
    VAULT_TOKEN=$(export "${!NCCL_VAULT_@}" && "$1/get-token") || return
    # Set and not unset, or nccl.conf could bring in a credential that outranks the token.
    export NCCL_ENV_VAULT_AUTH=token NCCL_ENV_VAULT_TOKEN_FILE=
  fi
  export VAULT_TOKEN
}

_nccl_vault_on_each_node() {
  env -u SLURM_NTASKS_PER_GPU srun --job-name=nccl-vault --nodes="$SLURM_JOB_NUM_NODES" \
    --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --overlap --mpi=none --export=ALL \
    "$@" </dev/null
}

# Removes the job's cache from its nodes, and leaves $? as it was.
nccl_vault_cleanup() {
  local status=$?
  if [[ ${_nccl_vault_caches[*]-} ]]; then
    # A cancelled job can start no step, but can still clean this node.
    rm -rf -- "${_nccl_vault_caches[@]}" || true
    if ((SLURM_JOB_NUM_NODES > 1)); then
      _nccl_vault_on_each_node --immediate=10 rm -rf -- "${_nccl_vault_caches[@]}" ||
        _nccl_vault_say "could not remove ${_nccl_vault_caches[*]} from every node"
    fi
    _nccl_vault_caches=()
  fi
  return "$status"
}

_nccl_vault_clean_up_at_exit() {
  local words
  eval "words=($(trap -p EXIT))" # trap -- COMMANDS EXIT
  # `&& :` hands the job's status to the caller's commands, and keeps `set -e` from skipping them.
  # shellcheck disable=SC2064
  trap "nccl_vault_cleanup && :"$'\n'"${words[2]}" EXIT
}

_nccl_vault_prepare() {
  local here prefix plugin cache
  here=$(realpath -- "${BASH_SOURCE[0]}") && here=${here%/*} || return
  prefix=$(realpath -- "${NCCL_VAULT_PREFIX:-$here/../../..}") || return
  plugin=$prefix/lib/libnccl-env-vault.so
  if [[ ! -f $plugin || ! -x $prefix/bin/nccl-vault ]]; then
    _nccl_vault_say "the plugin and nccl-vault are not under $prefix; set NCCL_VAULT_PREFIX"
    return 1
  fi
  if [[ $NCCL_ENV_PLUGIN && $NCCL_ENV_PLUGIN != vault && ! $NCCL_ENV_PLUGIN -ef $plugin ]]; then
    _nccl_vault_say "replaces NCCL_ENV_PLUGIN=$NCCL_ENV_PLUGIN: NCCL loads only one such plugin"
  fi
  export NCCL_ENV_PLUGIN=$plugin NCCL_ENV_VAULT_REQUIRED=1
  export VAULT_CLIENT_TIMEOUT=${VAULT_CLIENT_TIMEOUT:-60} # Outlasts a raft election.
  # After `sbatch --export=NONE`, srun would start the ranks without the plugin.
  export SLURM_EXPORT_ENV=ALL
  [[ $PATH == "$here/shim:"* ]] || PATH=$here/shim:$PATH

  _nccl_vault_drop_inherited
  _nccl_vault_get_token "$here" || return
  NCCL_ENV_VAULT_PINNED=$("$prefix/bin/nccl-vault" pin) || return
  export NCCL_ENV_VAULT_PINNED NCCL_VAULT_JOB=$SLURM_JOB_ID
  unset NCCL_ENV_VAULT_AS_OF # The pin has taken it in.

  # The name cannot be guessed, so no other user of a node can take it first.
  cache=$(mktemp -u -- "${NCCL_VAULT_CACHE_ROOT:-/dev/shm}/nccl-vault-$SLURM_JOB_ID-XXXXXXXXXX") ||
    return
  # A pinned version never changes, so one read serves steps that start after the token's end.
  export NCCL_ENV_VAULT_CACHE_DIR=$cache NCCL_ENV_VAULT_CACHE_TTL=${NCCL_ENV_VAULT_CACHE_TTL:-8760h}
  [[ ${_nccl_vault_caches[*]} ]] || _nccl_vault_clean_up_at_exit
  _nccl_vault_caches+=("$cache")
  _nccl_vault_on_each_node "$here/check-node" "$prefix/bin/nccl-vault" "$NCCL_VAULT_NCCL"
}

_nccl_vault_prologue() {
  local - # The caller's options come back on return.
  set +aeux
  if [[ $NCCL_ENV_PLUGIN == none ]]; then
    _nccl_vault_say "NCCL_ENV_PLUGIN is none, so the job runs without Vault"
  elif [[ ! $SLURM_JOB_ID || ! $SLURM_JOB_NUM_NODES ]]; then
    _nccl_vault_say "this is no Slurm job; source this file in a script that sbatch runs"
    return 1
  elif _nccl_vault_prepare; then
    _nccl_vault_say "job $SLURM_JOB_ID uses $NCCL_ENV_VAULT_PINNED"
  else
    unset VAULT_TOKEN
    _nccl_vault_say "job $SLURM_JOB_ID cannot get its settings from Vault; the cause is above"
    return 1
  fi
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  _nccl_vault_say "source this file: run as a command, it cannot set the job's variables"
  exit 2
fi
_nccl_vault_prologue
