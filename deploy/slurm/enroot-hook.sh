#!/usr/bin/env bash
# A hook for enroot, and so for pyxis: link to it from /etc/enroot/hooks.d. It makes the TaskProlog's
# hand-over outside the container, and gives that the mounts and variables that Apptainer would get.

set -eu
[[ ${SLURM_JOB_ID:-} ]] || exit 0
here=$(dirname -- "$(realpath -- "$0")")

add_mount() { echo "${1// /\\040} ${2// /\\040} none x-create=auto,bind,${3:-rw}" >>"$ENROOT_MOUNTS"; }

# Pyxis kills a task whose container lacks the TaskProlog.
add_mount "$here/task-prolog" "$here/task-prolog" ro

binds='' parts=() unset=()
while IFS= read -r line; do
  case $line in
    'export APPTAINER_BINDPATH='*) binds=${line#*=} ;;
    'export APPTAINERENV_ENV_VAULT_PART_'*) name=${line%%=*} && parts[${name##*_}]=${line#*=} ;;
    'unset '*) unset+=("${line#* }") ;;
  esac
done < <(
  # A hand-over that is inherited has these too, and only what changes would be printed.
  unset APPTAINER_BINDPATH "${!APPTAINERENV_@}"
  NCCL_VAULT_APPTAINER_HOOK=$here/apptainer-hook.sh "$here/task-prolog"
)

IFS=, read -ra binds <<<"$binds"
for bind in "${binds[@]}"; do
  IFS=: read -r source target mode <<<"$bind"
  [[ $target != /.nccl-vault/* ]] || add_mount "$source" "$target" "$mode"
done

IFS=, read -ra items <<<"$(printf %s "${parts[@]}")"
for item in "${items[@]}"; do
  # With no lock, a value of the image stays, as under Apptainer.
  name=${item%%=*}
  [[ $name != [+-]* ]] || sed -i "/^${name#?}=/d" "$ENROOT_ENVIRON"
  [[ $name == -* ]] || grep -q "^${name#+}=" "$ENROOT_ENVIRON" ||
    printf '%b\n' "${item//%/\\x}" | sed '1s/^+//' >>"$ENROOT_ENVIRON"
done
echo "ENV_VAULT_UNSET=${unset[*]}" >>"$ENROOT_ENVIRON"
