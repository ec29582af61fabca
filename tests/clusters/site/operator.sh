# shellcheck shell=bash
# shellcheck disable=SC2034
# What the site's operator does.

MIRROR=/shared/nccl-mirror
# shellcheck disable=SC2016
ODD_TEXT='-é %s,\n*;$(id)`id`"'

# follow_site HEADING leaves what the commands print in the file `followed`.
follow_site() (
  : >followed
  PATH=$ROOT/tests/clusters/site:$PATH FOLLOWED=$PWD/followed follow docs/site.md "$1"
)

# sync_with_delay DURATION
sync_with_delay() {
  local variables
  mapfile -t variables </etc/nccl-vault/sync.env
  setpriv --reuid nccl-vault --regid nccl-vault --clear-groups \
    env -i "${variables[@]}" /usr/bin/nccl-vault sync "$MIRROR" --delay "$1" >/dev/null
}

# Slurm rounds a job's start down to the second.
sync_now() { sync_with_delay 0 && sleep 1; }

# Each node gets an interface of its own, with the address 198.19.0.N, and NCCL is locked to that.
apply_fleet() {
  local node
  printf '%s\n' NCCL_ENV_LOCKED=NCCL_SOCKET_IFNAME UCX_TLS=tcp >fleet.conf
  printf '%s\n' '[tag:partition.trial]' UCX_TLS=trial \
    '[tag:account.lab]' NCCL_IB_TC=7 >>fleet.conf
  for node in 1 2 3 4; do
    printf '%s\n' "link add own$node up type veth peer name spare" 'link set spare up' \
      "address add 198.19.0.$node/32 dev own$node" | ip -n "n$node" -batch -
    printf '%s\n' "[host:n$node]" "NCCL_SOCKET_IFNAME=own$node" "UCX_NET_DEVICES=n$node" >>fleet.conf
  done
  nccl-vault import fleet.conf | jq --arg text "$ODD_TEXT" '.GLOO_NOTE = $text' |
    nccl-vault apply - --yes --prune --ignore stray-characters &>apply.log || die "$(<apply.log)"
  sync_now
}

unseal_vault() { vault operator unseal "$(sed -n 's/^Unseal Key: //p' "$STATE/vault.log")" >/dev/null; }
