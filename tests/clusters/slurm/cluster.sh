# shellcheck shell=bash
# shellcheck disable=SC2034
# A Slurm of four nodes with eight GPUs each, and an ordinary user.

SHARE=/usr/share/nccl-env-vault/slurm
OTHER_PLUGIN=/run/rig/libnccl-env-other.so
MEMBER_HOME=/run/home
MEMBER_ID=4242
MEMBER_ENV=()

install_package() {
  cp -R -- "$PREFIX"/{bin,lib,share} /usr
  install -m 755 -- "$BUILD/lib/libnccl-env-other.so" "$OTHER_PLUGIN"
}

add_member() {
  # With another password field, a job under --export=NONE gets no HOME or PATH.
  echo "member:*:$MEMBER_ID:$MEMBER_ID::$MEMBER_HOME:/bin/bash" >>/etc/passwd
  echo "member:x:$MEMBER_ID:" >>/etc/group
  mkdir -p "$MEMBER_HOME/.config/nccl-vault"
  chown -R "$MEMBER_ID:$MEMBER_ID" "$MEMBER_HOME"
}

# Sets MEMBER_ENV to what the member needs for Vault.
give_member_a_login() {
  /usr/share/nccl-env-vault/vault/configure --approle &>"$STATE/configure.log" ||
    die "$(<"$STATE/configure.log")"
  ROLE_ID=$(vault read -field=role_id auth/approle/role/nccl-slurm/role-id)
  vault write -f -field=secret_id auth/approle/role/nccl-slurm/secret-id |
    install -m 600 -o member /dev/stdin "$MEMBER_HOME/.config/nccl-vault/secret-id"
  # The Epilog does not know this cache folder, so it cannot hide a cache that the prologue left.
  MEMBER_ENV=(VAULT_ADDR="$VAULT_ADDR" VAULT_CACERT="$VAULT_CACERT" NCCL_VAULT_ROLE_ID="$ROLE_ID"
    NCCL_VAULT_CACHE_ROOT=/dev/shm/own)
}

# Lays Debian 13's Slurm over the machine's. Its programs run under their own loader and libraries.
use_new_slurm() {
  local file multiarch libraries
  multiarch=/usr/lib/$(uname -m)-linux-gnu
  libraries=$PEERS/slurm$multiarch
  rm -r -- "$multiarch/slurm-wlm"
  ln -s -- "$libraries/slurm-wlm" "$multiarch"
  for file in /usr/bin/{salloc,sbatch,scancel,scontrol,sinfo,squeue,srun} /usr/sbin/slurm{ctld,d,stepd}-wlm; do
    cp --remove-destination -- "$PEERS/slurm$file" "$file"
    patchelf --force-rpath --set-rpath "$libraries:$libraries/slurm-wlm" "$file"
    patchelf --set-interpreter "$libraries"/ld-linux-*.so.? "$file"
  done
  echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf
}

# configure_slurm [LINE...]
configure_slurm() {
  rm -rf /etc/slurm
  mkdir /etc/slurm /run/{gpu,slurm-state}
  cat >/etc/slurm/slurm.conf <<END
ClusterName=test
SlurmctldHost=hub
SlurmUser=root
StateSaveLocation=/run/slurm-state
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd-%n.pid
SlurmdSpoolDir=/run/slurmd-%n
SlurmdParameters=config_overrides
MailProg=/bin/true
MessageTimeout=60
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
PropagateResourceLimits=NONE
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=10
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
GresTypes=gpu
NodeName=n[1-4] CPUs=64 RealMemory=64000 Gres=gpu:8
PartitionName=all Nodes=n[1-4] Default=YES
PartitionName=trial Nodes=n[1-2]
END
  printf '%s\n' "$@" >>/etc/slurm/slurm.conf
  echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
  # Slurm counts a GPU only if it has a device file.
  local gpu
  for gpu in {0..7}; do ln -s /dev/null "/run/gpu/$gpu"; done
  echo 'Name=gpu File=/run/gpu/[0-7]' >/etc/slurm/gres.conf
}

# A node's /dev/shm is also at /run/shm/nN, where the test can look into it.
start_node() {
  add_node "$1"
  mkdir -p "/run/shm/n$1"
  mount -t tmpfs -o mode=1777 shm "/run/shm/n$1"
  mkdir -m 1777 "/run/shm/n$1/own"
  # shellcheck disable=SC2016
  on_node "$1" sh -c 'mount --bind "$0" /dev/shm && exec slurmd -D' "/run/shm/n$1" &>"$STATE/n$1.log" &
}

all_nodes_are_idle() { [[ $(sinfo --noheader --partition=all --format='%D %T') == '4 idle' ]]; }

start_cluster() {
  local node
  mkdir -m 755 /run/munge
  mkdir -m 1777 /dev/shm/own
  (umask 077 && head -c 64 /dev/urandom >/run/munge/key)
  munged --force --key-file=/run/munge/key --log-file="$STATE/munge.log" --seed-file=/run/munge/seed
  for node in 1 2 3 4; do start_node "$node"; done
  slurmctld -D &>"$STATE/slurmctld.log" &
  start_vault
  add_member
  wait_for 60 all_nodes_are_idle
}
