# shellcheck shell=bash
# What every cluster test starts with. A test sources this, and calls `isolate` before all else.
# From then on it is process 1 of private namespaces that have no link to the host, so whatever it
# starts or mounts ends with it.

# shellcheck source=scripts/lib/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
source "$ROOT/tests/follow.sh"

# The checkout may be in a folder that only its owner can enter, so all users get these paths.
PREFIX=/run/rig/prefix
PEERS=/run/rig/peers
NCCL_HOST=/run/rig/nccl-host
# The test's own address, and Vault's. The range is reserved for tests.
HUB=198.18.0.1

# isolate [ARGUMENT...] starts the test again inside the namespaces, with an empty environment and a
# scratch folder, STATE. A function tidy_host, if the test has one, runs outside when they are gone.
# With CLUSTERS_KEEP=1 the folder, and the logs in it, stay.
isolate() {
  if (($$ == 1)) && [[ ${STATE:-} ]]; then
    furnish
    return
  fi
  [[ -d ${CLUSTERS_PREFIX:-} ]] || die "run this through scripts/test-clusters"
  STATE=$(mktemp -d -t clusters.XXXXXX)
  chmod 755 "$STATE"
  trap end_namespaces EXIT
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME="$STATE" STATE="$STATE" JOBS="$JOBS" \
    TEST_PEERS_DIR="$TEST_PEERS_DIR" CLUSTERS_PREFIX="$(realpath -- "$CLUSTERS_PREFIX")" \
    unshare --mount --net --uts --ipc --pid --fork --kill-child --mount-proc bash "$0" "$@" </dev/null &
  unshare_pid=$!
  local status=0
  wait "$unshare_pid" || status=$?
  unshare_pid=
  exit "$status"
}

end_namespaces() {
  local first
  if [[ ${unshare_pid:-} ]]; then
    # The kernel ends every other process of the namespace before unshare sees the first one die.
    read -r first _ <"/proc/$unshare_pid/task/$unshare_pid/children" || true
    kill -KILL "${first:-$unshare_pid}" || true
    wait "$unshare_pid" || true
  fi
  if declare -F tidy_host >/dev/null; then tidy_host; fi
  if [[ ${CLUSTERS_KEEP:-} ]]; then note "kept $STATE"; else rm -rf -- "$STATE"; fi
}

# shadow FOLDER lets the test write there. The changes stay in memory, and the host sees none.
shadow() {
  local layer
  layer=$(mktemp -d /run/rig/layer.XXXXXX)
  mkdir -- "$layer"/{upper,work}
  mount -t overlay overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" "$1"
}

furnish() {
  umask 022
  cd -- "$STATE"
  mount -n -t tmpfs -o mode=755 run /run
  mount -t tmpfs shm /dev/shm
  mkdir -p "$PREFIX" "$PEERS"
  cp -R -- "$CLUSTERS_PREFIX/." "$BUILD/bin/nccl-host" "$PREFIX"
  mv -- "$PREFIX/nccl-host" "$NCCL_HOST"
  chmod -R a+rX /run/rig
  mount --bind -o ro "$TEST_PEERS_DIR" "$PEERS"

  shadow /etc
  rm -f /etc/{hosts,resolv.conf,nccl.conf}
  printf '%s\n' '127.0.0.1 localhost' "$HUB hub vault.example" >/etc/hosts
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
  hostname hub
  ip link set lo up
  # A bridge without an address of its own changes it as links come, and breaks connections.
  ip link add br0 address 02:00:00:00:00:01 type bridge
  ip address add "$HUB/16" dev br0
  ip link set br0 up
}

# The manual's folder /shared is at the top of the tree, where the host must get none. So the test moves into
# a root of its own, which has the host's folders and that one.
add_shared_folder() {
  local path top=/run/rig/top
  mkdir "$top"
  mount -t tmpfs -o mode=755 top "$top"
  mount --make-unbindable "$top"
  for path in /*; do
    if [[ -L $path ]]; then
      cp --no-dereference -- "$path" "$top"
    elif [[ -d $path && $path != /shared ]]; then
      mkdir -- "$top$path"
      mount --rbind -- "$path" "$top$path"
    fi
  done
  mkdir "$top"/{shared,.host}
  mount --make-private "$top"
  pivot_root "$top" "$top/.host"
  umount --lazy /.host
  cd -- "$STATE" || exit
}

node_address() { echo "198.18.0.$((10 + $1))"; }

# link_node N makes the network namespace nN, whose eth0 is on the bridge and has no address.
link_node() {
  ip netns add "n$1"
  ip link add "v$1" type veth peer name eth0 netns "n$1"
  ip link set "v$1" master br0 up
  ip -n "n$1" link set lo up
  ip -n "n$1" link set eth0 up
  echo "$(node_address "$1") n$1" >>/etc/hosts
}

# add_node N also gives eth0 the node's address.
add_node() {
  link_node "$1"
  ip -n "n$1" address add "$(node_address "$1")/16" dev eth0
}

# on_node N COMMAND... runs it with that node's network and name, and with mounts of its own.
on_node() {
  # shellcheck disable=SC2016
  nsenter --net="/run/netns/n$1" unshare --mount --uts --ipc \
    sh -c 'hostname "$0" && exec "$@"' "n$1" "${@:2}"
}

cut_off_from_vault() { ip -n "n$1" rule add to "$HUB" ipproto tcp dport 8200 prohibit; }
reconnect_to_vault() { ip -n "n$1" rule delete to "$HUB" ipproto tcp dport 8200 prohibit; }

# start_vault also makes the test its administrator.
start_vault() {
  mkdir -- "$STATE/tls"
  PATH+=:$PEERS/vault/bin
  export VAULT_ADDR=https://vault.example:8200 VAULT_CACERT=$STATE/tls/vault-ca.pem
  VAULT_TOKEN=$(</proc/sys/kernel/random/uuid)
  export VAULT_TOKEN
  (umask 077 && : >"$STATE/vault.log") # Vault prints its root token there.
  VAULT_DEV_ROOT_TOKEN_ID=$VAULT_TOKEN vault server -dev-tls -dev-no-store-token \
    -dev-tls-cert-dir="$STATE/tls" -dev-tls-san=vault.example -dev-tls-san="$HUB" \
    -dev-listen-address="$HUB:8200" &>>"$STATE/vault.log" &
  vault_pid=$!
  wait_for 90 grep -q 'Development mode should NOT' "$STATE/vault.log"
  chmod 644 "$VAULT_CACERT"
  vault audit enable file file_path="$STATE/audit.log" >/dev/null
}

stop_vault() {
  kill "$vault_pid"
  wait "$vault_pid" || true
}

# put_version N [NAME=VALUE...] writes version N of secret/nccl. nccl-host then prints
# "address 127.0.0.1:PORT" with a port of 20000 + N, which tells the version that a rank used.
put_version() {
  vault kv put -cas="$(($1 - 1))" secret/nccl NCCL_COMM_ID="127.0.0.1:$((20000 + $1))" \
    NCCL_SOCKET_IFNAME=lo "${@:2}" >/dev/null
}

# requests [JOB] prints "ADDRESS PATH" for each request that did not come from the test itself.
requests() {
  jq -r --arg hub "$HUB" --arg job "${1:-}" 'select(.type == "request") | .request |
    select((.remote_address // $hub) != $hub) |
    select($job == "" or .headers["x-correlation-id"] == [$job]) |
    "\(.remote_address) \(.path)"' "$STATE/audit.log"
}

# count_requests N [JOB]
count_requests() {
  requests "${2:-}" | awk -v node="$(node_address "$1")" '$1 == node { n++ } END { print n + 0 }'
}

# wait_for SECONDS COMMAND...
wait_for() {
  local deadline=$((SECONDS + $1)) output
  until output=$("${@:2}" 2>&1); do
    ((SECONDS < deadline)) || die "waited $1 s in vain for: ${*:2}"$'\n'"$output"
    sleep 0.2
  done
}

# expect_equal WHAT ACTUAL EXPECTED
expect_equal() { [[ $2 == "$3" ]] || die "$1: expected '$3', but got '$2'"; }

# expect_lines COUNT PATTERN FILE counts the lines that match an extended regular expression.
expect_lines() {
  local count
  count=$(grep -Ec -e "$2" -- "$3") || true
  [[ $count == "$1" ]] || die "expected $1 lines like '$2', but $3 has ${count:-none}:"$'\n'"$(<"$3")"
}

# expect_text PATTERN FILE
expect_text() { grep -Eq -e "$1" -- "$2" || die "no line is like '$1' in $2:"$'\n'"$(<"$2")"; }

passed() { printf 'ok %4d s  %s\n' "$SECONDS" "$*"; }
