# shellcheck shell=bash
# No namespace removes a cgroup, so these are the one thing that the test makes on the host. They
# lie below the test's own, so that the machine's limits hold for pods too.

CONTROLLERS=(cpu cpuacct cpuset memory devices freezer blkio pids name=systemd)

# own_cgroup CONTROLLER prints nothing unless that has a cgroup v1 hierarchy to itself.
own_cgroup() { sed -n "s|^[0-9]*:$1:|/sys/fs/cgroup/${1#name=}|p" /proc/self/cgroup; }

has_known_cgroups() {
  local controller
  for controller in "${CONTROLLERS[@]}"; do
    [[ -w $(own_cgroup "$controller")/cgroup.procs ]] || return 1
  done
}

# join_new_cgroups NAME moves the calling shell.
join_new_cgroups() {
  local controller parent group
  for controller in "${CONTROLLERS[@]}"; do
    parent=$(own_cgroup "$controller")
    group=$parent/${STATE##*/}-$1
    echo "$group" >>"$STATE/cgroups"
    mkdir -- "$group"
    if [[ $controller == cpuset ]]; then cp -- "$parent"/cpuset.{cpus,mems} "$group"; fi
    echo "$BASHPID" >"$group/cgroup.procs"
  done
}

# In a cgroup namespace, these mounts show only the cgroups that the caller joined.
mount_own_cgroups() {
  local controller folder
  mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup
  for controller in "${CONTROLLERS[@]}"; do
    folder=/sys/fs/cgroup/${controller#name=}
    mkdir -- "$folder"
    mount -t cgroup -o "${controller/name=/none,name=}" cgroup "$folder"
  done
}

remove_cgroups() {
  local group
  [[ -f $STATE/cgroups ]] || return 0
  while read -r group; do
    if [[ -d $group ]]; then wait_for 10 find "$group" -depth -type d -delete; fi
  done <"$STATE/cgroups"
}
