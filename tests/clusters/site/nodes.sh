# shellcheck shell=bash
# shellcheck disable=SC2016,SC2034
# Nodes of three kinds, each with its own /etc, /usr and /var, and with today's nccl.conf.

GPUS=([1]='NVIDIA H100 80GB' 'NVIDIA H100 80GB' 'NVIDIA A100' 'NVIDIA B200')
# NCCL's id holds the port, which so shows the kind of node whose value it used.
PORTS=([1]=20100 20100 20010 20200)
COMMON_LINES=(NCCL_DEBUG=VERSION NCCL_IB_TIMEOUT=22 NCCL_SOCKET_IFNAME=lo UCX_TLS=rc)
APPTAINER_CONF=/etc/apptainer/apptainer.conf
# A second user, who has a conf file.
OTHER_ID=4243
OTHER_HOME=/run/other-home

# in_node N COMMAND... runs it as root among that node's files. As under root_squash, root has no
# more right to the files of others than anyone has.
in_node() {
  nsenter --target "$(<"/run/slurmd-n$1.pid")" --mount --uts --net --wdns="$PWD" \
    setpriv --bounding-set -dac_override,-dac_read_search "${@:2}"
}

# mount_in_node N ARGUMENT...
mount_in_node() { nsenter --target "$(<"/run/slurmd-n$1.pid")" --mount mount "${@:2}"; }

# What all machines have before the site's first step.
prepare_machines() {
  shadow /var
  groupadd --gid 4300 operators
  useradd --uid "$OTHER_ID" --user-group --create-home --home-dir "$OTHER_HOME" other
  install -m 755 -t /run/rig -- "$BUILD"/{lib/libnccl-env-other.so,bin/mpi-host}
  chown nobody /shared
  mkdir -p /etc/{ansible,apptainer,cron.d}
  echo 'localhost ansible_connection=local' >/etc/ansible/hosts
  cp -- "$PEERS/apptainer$APPTAINER_CONF" "$APPTAINER_CONF"
  # An image that is a plain folder can be written to, and then gets no new mount points.
  mkdir -p "$IMAGE"/{shared,usr/lib,data}
  touch "$IMAGE"/{etc/nccl.conf,usr/lib/libnccl-env-vault.so}
  chown -R 4242 "$IMAGE"
}

# give_gpu N NAME
give_gpu() { in_node "$1" sh -c 'echo "$0" >/sys/class/drm/card0/device/product_name' "$2"; }

furnish_nodes() {
  local node folder layer
  for node in 1 2 3 4; do
    for folder in /etc /usr /var; do
      layer=$(mktemp -d /run/rig/layer.XXXXXX)
      mkdir -- "$layer"/{upper,work}
      mount_in_node "$node" -t overlay overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" "$folder"
    done
    mount_in_node "$node" -t tmpfs -o mode=755 class /sys/class
    in_node "$node" mkdir -p /sys/class/{net,drm/card0/device}
    give_gpu "$node" "${GPUS[node]}"
    printf '%s\n' '# The site.' "${COMMON_LINES[@]}" "NCCL_COMM_ID=127.0.0.1:${PORTS[node]}" |
      in_node "$node" tee /etc/nccl.conf >/dev/null
    in_node "$node" sh -c 'echo "bind path = /etc/nccl.conf" >>"$0"' "$APPTAINER_CONF"
    mount_in_node "$node" --bind "$APPTAINER_CONF" "$PEERS/apptainer$APPTAINER_CONF"
  done
  # The test's own machine gets its packages last, so that the nodes do not see them.
  for folder in /etc /usr /var; do shadow "$folder"; done
}

# hang FOLDER mounts a file system there, on every node, that never answers. `revive` takes it away.
hang() {
  local node fuse
  for node in 1 2 3 4; do
    exec {fuse}<>/dev/fuse
    mount_in_node "$node" --internal-only -t fuse -o "fd=$fuse,rootmode=40000,user_id=0,group_id=0,allow_other" hung "$1"
  done
}

revive() {
  local node
  for node in 1 2 3 4; do
    nsenter --target "$(<"/run/slurmd-n$node.pid")" --mount umount --no-canonicalize --internal-only --lazy "$1"
  done
}
