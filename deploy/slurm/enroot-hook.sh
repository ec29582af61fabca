#!/usr/bin/env bash
# A hook for enroot, and so for pyxis, at a site that has our TaskProlog: link to it from
# /etc/enroot/hooks.d. It mounts that script and what it needs, each at its own path.

set -eu
here=$(dirname -- "$(realpath -- "$0")")
prefix=$(realpath -- "${NCCL_VAULT_PREFIX:-$here/../../..}")

# add_mount PATH ro|rw
add_mount() {
  local path=${1// /\\040}
  [[ $path != /* ]] || echo "$path $path none x-create=auto,bind,$2,nofail,silent" >>"$ENROOT_MOUNTS"
}

# Pyxis kills a task whose container lacks the TaskProlog.
for file in "$here/task-prolog" "$prefix/bin/nccl-vault" "$prefix/lib/libnccl-env-vault.so"; do
  add_mount "$file" ro
done
for file in /etc/nccl.conf /etc/rccl.conf; do
  grep -qs '^NCCL_ENV_VAULT_' "$file" || continue
  add_mount "$file" ro
  add_mount "$(sed -n '/^NCCL_ENV_VAULT_MIRROR=/{s///; s/\r$//; p; q}' "$file")" ro
  add_mount "$(sed -n '/^NCCL_ENV_VAULT_REPORT=/{s///; s/\r$//; p; q}' "$file")" rw
done
