# shellcheck shell=bash
# Hands the secret over to a whole Slurm job. Needs bash 4.4. In the job's script:
#
#   source PREFIX/share/nccl-env-vault/slurm/prologue.sh [--each-rank] || exit
#
# --each-rank says that the script puts `nccl-vault exec --plugin --` before each rank.
# docs/slurm.md lists the NCCL_VAULT_ variables.

_nccl_vault_say() { printf 'nccl-vault prologue: %s\n' "$*" >&2; }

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
  export NCCL_VAULT_ENABLE=0 # The site's TaskProlog would ask Vault for the read that is on its way.
  # Without --mem=0 it is refused while another step holds the job's memory, or has just ended.
  exec srun --job-name=nccl-vault "${component[@]}" --nodes="${!nodes}" --ntasks="${!nodes}" \
    --ntasks-per-node=1 --gres=none --mem=0 --overlap --mpi=none --export=ALL \
    --kill-on-bad-exit=0 --wait=0 "${@:2}"
)

# Removes the job's read from its nodes, and leaves $? as it was.
nccl_vault_cleanup() {
  local status=$? component IFS=$' \t\n'
  if [[ ${_nccl_vault_folders[*]-} ]]; then
    # A cancelled job can start no step, but can still clean this node.
    rm -rf -- "${_nccl_vault_folders[@]}" || true
    # Under salloc this shell may be on none of the job's nodes.
    for component in $(_nccl_vault_components); do
      [[ $component == only && ${SLURM_JOB_NODELIST-} == "${SLURMD_NODENAME:-.}" ]] ||
        _nccl_vault_step "$component" --immediate=10 rm -rf -- "${_nccl_vault_folders[@]}" </dev/null ||
        _nccl_vault_say "could not remove ${_nccl_vault_folders[*]} from every node"
    done
    _nccl_vault_folders=()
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

# After `sbatch --export=NONE`, srun would start the ranks with none of the job's variables.
_nccl_vault_export_all() {
  export SLURM_EXPORT_ENV=ALL
  case ${SRUN_EXPORT_ENV^^} in
    '' | ALL | ALL,*) ;;
    NONE | NIL) SRUN_EXPORT_ENV=ALL ;;
    *) SRUN_EXPORT_ENV=ALL,$SRUN_EXPORT_ENV ;;
  esac
}

_nccl_vault_fail() {
  _nccl_vault_say "job $SLURM_JOB_ID $1; the cause is above"
  return 1
}

# _nccl_vault_visit COMPONENT brings the read to its nodes, and compares them.
_nccl_vault_visit() {
  local own
  own=$(_nccl_vault_step "$1" --input=all "$here/check-node" "$command" "$each_rank" <"$nccl_vault_read")
  case $? in
    0) ;;
    3) _nccl_vault_fail "cannot get its settings" || return ;;
    *) _nccl_vault_fail "could not run the step that checks its nodes" || return ;;
  esac
  "$here/compare-nodes" "$command" <<<"$own" && return
  [[ ! $nccl_vault_strict ]] || _nccl_vault_fail "stops, since its nodes differ" || return
  _nccl_vault_say "warning: job $SLURM_JOB_ID goes on, since NCCL_VAULT_STRICT is off, and may hang"
}

_nccl_vault_prologue() {
  local - # The caller's options come back on return.
  set +aeux
  local IFS=$' \t\n' here command plan component each_rank nccl_vault_read nccl_vault_strict
  [[ $1 != --each-rank ]] || each_rank=yes
  if [[ ! $SLURM_JOB_NUM_NODES && ${NCCL_ENV_PLUGIN,,} != none ]]; then
    _nccl_vault_say "this is no Slurm job; source this file in a script that sbatch runs"
    return 1
  fi
  here=$(realpath -- "${BASH_SOURCE[0]}") && here=${here%/*} &&
    command=$(realpath -m -- "${NCCL_VAULT_PREFIX:-$here/../../..}/bin/nccl-vault") || return

  export NCCL_ENV_PLUGIN NCCL_ENV_VAULT_{PINNED,AS_OF} "${!NCCL_VAULT_@}"
  plan=$(VAULT_TOKEN=$VAULT_TOKEN "$command" env --plugin --job-script $$ \
    ${NCCL_VAULT_NCCL:+--nccl "$NCCL_VAULT_NCCL"}) ||
    _nccl_vault_fail "cannot get its settings" || return
  eval "$plan"
  if [[ ! $nccl_vault_read ]]; then
    _nccl_vault_say "NCCL_ENV_PLUGIN is none, so the job runs without Vault"
    return 0
  fi
  [[ ${_nccl_vault_folders[*]} ]] || _nccl_vault_clean_up_at_exit
  _nccl_vault_folders+=("${nccl_vault_read%/*}")
  [[ $PATH == "$here/shim:"* ]] || PATH=$here/shim:$PATH
  _nccl_vault_export_all

  for component in $(_nccl_vault_components); do _nccl_vault_visit "$component" || return; done
  _nccl_vault_say "job $SLURM_JOB_ID uses $NCCL_ENV_VAULT_PINNED"
}

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
  _nccl_vault_say "source this file: run as a command, it cannot set the job's variables"
  exit 2
fi
_nccl_vault_prologue "$@"
