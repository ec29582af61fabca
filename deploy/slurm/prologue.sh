# shellcheck shell=bash
# Gives every rank of a Slurm job the same version of the secret. Needs bash 4.4. In the job's script:
#
#   source PREFIX/share/nccl-env-vault/slurm/prologue.sh || exit
#
#   NCCL_VAULT_ROLE_ID, NCCL_VAULT_SECRET_ID_FILE  log in with this AppRole
#   NCCL_VAULT_TOKEN_FILE                          or take the token from this file
#   NCCL_VAULT_STRICT=1    fail if the nodes differ, or if a rank loses the plugin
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

_nccl_vault_is_strict() { [[ ${NCCL_VAULT_STRICT,,} =~ ^(1|t|true|yes|on)$ ]]; }

_nccl_vault_lift_guard() {
  local name
  for name in {,APPTAINERENV_}NCCL_GRAPH_FILE; do
    [[ ${!name-} != /nccl-env-vault-was-not-loaded ]] || unset "$name"
  done
}

# _nccl_vault_log_in COMMAND FILE_VARIABLE SETTING...
_nccl_vault_log_in() {
  # The command would wait for a missing file, as for one that an Agent has yet to write.
  if [[ ! -f ${!2} || ! -r ${!2} ]]; then
    _nccl_vault_say "cannot read $2 '${!2}' on $HOSTNAME"
    return 1
  fi
  VAULT_TOKEN=$(export "${@:3}" && "$1" login) || return
  # Set and not unset, or nccl.conf could bring in a credential that outranks the token.
  export NCCL_ENV_VAULT_AUTH=token NCCL_ENV_VAULT_TOKEN_FILE=
}

# With no source named, the plugin's own settings find the credential.
_nccl_vault_get_token() {
  export VAULT_TOKEN
  if [[ $NCCL_VAULT_TOKEN_FILE && $NCCL_VAULT_SECRET_ID_FILE ]]; then
    _nccl_vault_say "set only one of NCCL_VAULT_TOKEN_FILE and NCCL_VAULT_SECRET_ID_FILE"
    return 1
  elif [[ $NCCL_VAULT_TOKEN_FILE ]]; then
    _nccl_vault_log_in "$1" NCCL_VAULT_TOKEN_FILE \
      NCCL_ENV_VAULT_{AUTH=token,TOKEN_FILE="$NCCL_VAULT_TOKEN_FILE"}
  elif [[ $NCCL_VAULT_ROLE_ID && $NCCL_VAULT_SECRET_ID_FILE ]]; then
    _nccl_vault_log_in "$1" NCCL_VAULT_SECRET_ID_FILE \
      NCCL_ENV_VAULT_{AUTH=approle,ROLE="$NCCL_VAULT_ROLE_ID",TOKEN_FILE=} \
      NCCL_ENV_VAULT_CREDENTIAL_FILE="$NCCL_VAULT_SECRET_ID_FILE"
  elif [[ $NCCL_VAULT_ROLE_ID$NCCL_VAULT_SECRET_ID_FILE ]]; then
    _nccl_vault_say "an AppRole login needs both NCCL_VAULT_ROLE_ID and NCCL_VAULT_SECRET_ID_FILE"
    return 1
  fi
}

# Prints the numbers of the job's components. A job that a heterogeneous one submitted inherits
# its variables, so they count only if they name this job.
_nccl_vault_components() {
  if [[ ${SLURM_JOB_ID_HET_GROUP_0-} == "$SLURM_JOB_ID" ]]; then
    seq 0 $((SLURM_HET_SIZE - 1))
  else
    echo only
  fi
}

# _nccl_vault_step COMPONENT [SRUN_OPTION...] COMMAND... runs one small task on each of its nodes.
_nccl_vault_step() (
  local nodes=SLURM_JOB_NUM_NODES component=()
  if [[ $1 != only ]]; then nodes+=_HET_GROUP_$1 component=(--het-group="$1"); fi
  # srun takes these as options, and what the job asks for its ranks does not fit such a step.
  unset "${!SLURM_GPU@}" "${!SLURM_GRES@}" "${!SLURM_TRES_@}" "${!SLURM_NTASKS_PER_@}" \
    "${!SLURM_CPUS_PER_@}" "${!SLURM_MEM_@}" "${!SLURM_CPU_BIND@}" "${!SLURM_DIST@}" \
    SLURM_{HOSTFILE,LABELIO,UNBUFFEREDIO,STDOUTMODE} SRUN_{CPUS_PER_TASK,OUTPUT}
  # Without --mem=0 it is refused while another step holds the job's memory, or has just ended.
  exec srun --job-name=nccl-vault "${component[@]}" --nodes="${!nodes}" --ntasks="${!nodes}" \
    --ntasks-per-node=1 --gres=none --mem=0 --overlap --mpi=none --export=ALL \
    --kill-on-bad-exit=0 --wait=0 "${@:2}" </dev/null
)

_nccl_vault_on_each_node() {
  local component status=0
  for component in "${_nccl_vault_parts[@]}"; do _nccl_vault_step "$component" "$@" || status=1; done
  return "$status"
}

# Removes the job's cache from its nodes, and leaves $? as it was.
nccl_vault_cleanup() {
  local status=$?
  if [[ ${_nccl_vault_caches[*]-} ]]; then
    # A cancelled job can start no step, but can still clean this node.
    rm -rf -- "${_nccl_vault_caches[@]}" || true
    # Under salloc this shell may be on none of the job's nodes.
    if [[ ${_nccl_vault_parts[*]} != only || ${SLURM_JOB_NODELIST-} != "${SLURMD_NODENAME:-.}" ]]; then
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

_nccl_vault_name_cache() {
  local cache
  # The name cannot be guessed, so no other user of a node can take it first.
  cache=$(mktemp -u -- "${NCCL_VAULT_CACHE_ROOT:-/dev/shm}/nccl-vault-$SLURM_JOB_ID-XXXXXXXXXX") ||
    return
  # A pinned version never changes, so one read serves steps that start after the token's end.
  export NCCL_ENV_VAULT_CACHE_DIR=$cache NCCL_ENV_VAULT_CACHE_TTL=${NCCL_ENV_VAULT_CACHE_TTL:-8760h}
  [[ ${_nccl_vault_caches[*]} ]] || _nccl_vault_clean_up_at_exit
  _nccl_vault_caches+=("$cache")
}

# _nccl_vault_arm COMMAND DISPLACED_PLUGIN takes the guard, EXPORT and NEXT from `exec --plugin`,
# which knows the conf files. Its read fills this node's cache, and so costs no more.
_nccl_vault_arm() {
  local assignment next=$NCCL_ENV_VAULT_NEXT status=1
  while IFS= read -rd '' assignment; do
    status=0
    case ${assignment%%=*} in
      NCCL_GRAPH_FILE | NCCL_ENV_VAULT_EXPORT | NCCL_ENV_VAULT_NEXT) export "${assignment?}" ;;
    esac
  done < <(NCCL_ENV_PLUGIN=${2:-$NCCL_ENV_PLUGIN} \
    "$1" exec ${NCCL_VAULT_NCCL:+--nccl "$NCCL_VAULT_NCCL"} --plugin -- env -0)
  # The container recipes leave out a plugin that was found on the host.
  [[ $NCCL_ENV_VAULT_NEXT == "$next" ]] || export NCCL_VAULT_CHAINED=$NCCL_ENV_VAULT_NEXT
  # Apptainer's --containall drops all other variables, and the job would run on without Vault.
  if [[ $NCCL_GRAPH_FILE == /nccl-env-vault-was-not-loaded ]]; then
    export APPTAINERENV_NCCL_GRAPH_FILE=${APPTAINERENV_NCCL_GRAPH_FILE:-$NCCL_GRAPH_FILE}
  fi
  return "$status"
}

# _nccl_vault_prepare FOLDER PREFIX
_nccl_vault_prepare() {
  local command=$2/bin/nccl-vault plugin=$2/lib/libnccl-env-vault.so displaced=$NCCL_ENV_PLUGIN
  if [[ ! -f $plugin || ! -x $command ]]; then
    _nccl_vault_say "the plugin and nccl-vault are not under $2; set NCCL_VAULT_PREFIX"
    return 1
  fi
  if [[ $displaced == vault || $displaced -ef $plugin ]]; then displaced=; fi
  export NCCL_ENV_PLUGIN=$plugin NCCL_ENV_VAULT_REQUIRED=1
  export VAULT_CLIENT_TIMEOUT=${VAULT_CLIENT_TIMEOUT:-60} # Outlasts a raft election.
  # After `sbatch --export=NONE`, srun would start the ranks without the plugin.
  export SLURM_EXPORT_ENV=ALL
  [[ $PATH == "$1/shim:"* ]] || PATH=$1/shim:$PATH

  _nccl_vault_drop_inherited
  _nccl_vault_get_token "$command" || return
  NCCL_ENV_VAULT_PINNED=$("$command" pin) || return
  export NCCL_ENV_VAULT_PINNED NCCL_VAULT_JOB=$SLURM_JOB_ID
  unset NCCL_ENV_VAULT_AS_OF # The pin has taken it in.
  _nccl_vault_name_cache || return

  if _nccl_vault_is_strict; then _nccl_vault_arm "$command" "$displaced" || return; fi
  if [[ $displaced && ! $NCCL_ENV_VAULT_NEXT ]]; then
    _nccl_vault_say "replaces NCCL_ENV_PLUGIN=$displaced: NCCL loads only one such plugin"
  fi
}

# _nccl_vault_check FOLDER PREFIX COMPONENT
_nccl_vault_check() {
  local pieces command=$2/bin/nccl-vault
  pieces=$(_nccl_vault_step "$3" "$1/check-node" "$command" "$NCCL_VAULT_NCCL")
  case $? in
    0) ;;
    3) _nccl_vault_fail "cannot get its settings from Vault" || return ;;
    *) _nccl_vault_fail "could not run the step that checks its nodes" || return ;;
  esac
  "$1/compare-nodes" "$command" <<<"$pieces" && return
  if _nccl_vault_is_strict; then
    _nccl_vault_fail "stops, since NCCL_VAULT_STRICT is set and its nodes differ"
  else
    _nccl_vault_say "warning: job $SLURM_JOB_ID goes on, but may hang; NCCL_VAULT_STRICT=1 stops it"
  fi
}

_nccl_vault_fail() {
  unset VAULT_TOKEN
  _nccl_vault_say "job $SLURM_JOB_ID $1; the cause is above"
  return 1
}

_nccl_vault_prologue() {
  local - here prefix component # With `-`, the caller's options come back on return.
  set +aeux
  if [[ $NCCL_ENV_PLUGIN == none ]]; then
    _nccl_vault_lift_guard
    _nccl_vault_say "NCCL_ENV_PLUGIN is none, so the job runs without Vault"
    return 0
  elif [[ ! $SLURM_JOB_ID || ! $SLURM_JOB_NUM_NODES ]]; then
    _nccl_vault_say "this is no Slurm job; source this file in a script that sbatch runs"
    return 1
  fi
  mapfile -t _nccl_vault_parts < <(_nccl_vault_components)
  here=$(realpath -- "${BASH_SOURCE[0]}") && here=${here%/*} &&
    prefix=$(realpath -- "${NCCL_VAULT_PREFIX:-$here/../../..}") &&
    _nccl_vault_prepare "$here" "$prefix" ||
    _nccl_vault_fail "cannot get its settings from Vault" || return
  for component in "${_nccl_vault_parts[@]}"; do
    _nccl_vault_check "$here" "$prefix" "$component" || return
  done
  _nccl_vault_say "job $SLURM_JOB_ID uses $NCCL_ENV_VAULT_PINNED"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  _nccl_vault_say "source this file: run as a command, it cannot set the job's variables"
  exit 2
fi
_nccl_vault_prologue
