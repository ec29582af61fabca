# shellcheck shell=bash
# shellcheck disable=SC2034
# What the site's operator does.

MIRROR=/shared/nccl-mirror
RECORDS=/shared/nccl-records
DESK=/run/rig/desk # The operator's folder, which all machines have.

at_desk() (mkdir -p "$DESK" && cd "$DESK" && "$@")

# follow_site HEADING [NODE...] follows it on those nodes, or on the test's own machine.
follow_site() {
  local node follow=("$ROOT/tests/clusters/site/follow" "${SITE_PAGE:-docs/site.md}" "$1")
  (($# > 1)) || at_desk "${follow[@]}"
  for node in "${@:2}"; do at_desk in_node "$node" "${follow[@]}"; done
}

# sync_with_delay DURATION
sync_with_delay() {
  local variables
  mapfile -t variables </etc/nccl-vault/sync.env
  setpriv --reuid nccl-vault --regid nccl-vault --clear-groups \
    env -i "${variables[@]}" /usr/bin/nccl-vault sync "$MIRROR" --delay "$1" >/dev/null
}

# Slurm rounds a job's start down to the second.
sync_now() { sync_with_delay 0 && sleep 1; }

# refresh NODE... does what their timers do.
refresh() {
  local node
  for node; do in_node "$node" "$ROOT/tests/clusters/site/systemctl" start nccl-vault-refresh.service >/dev/null; done
}

# Prints the three files of nodes.sh as one, with values that no such file could have.
fleet_file() {
  local node
  printf '%s\n' "${COMMON_LINES[@]}" NCCL_ENV_LOCKED=NCCL_IB_SL \
    '[tag:partition.trial]' NCCL_IB_TC=1 '[tag:account.lab]' NCCL_CROSS_NIC=1
  for node in 2 3 4; do printf '%s\n' "[gpu:*${GPUS[node]}*]" "NCCL_COMM_ID=127.0.0.1:${PORTS[node]}"; done
}

apply_fleet() {
  fleet_file | nccl-vault apply - --yes --prune &>"$STATE/apply.log" || die "$(<"$STATE/apply.log")"
  sync_now
  refresh 1 2 3 4
}

newest_version() { vault kv get -format=json secret/nccl | jq .data.metadata.version; }

# put_and_sync [NAME=VALUE...] sets `version` to a new one that counts.
put_and_sync() {
  version=$(($(newest_version) + 1))
  put_version "$version" "$@"
  sync_now
}

unseal_vault() { vault operator unseal "$(sed -n 's/^Unseal Key: //p' "$STATE/vault.log")" >/dev/null; }
