#!/usr/bin/env bash
# Usage: site.sh new|old|upgrade [FOLDER]
# docs/site.md on four nodes with real Slurm, Vault, NCCL and Apptainer.
#
#   new      with a Slurm that tells a task when its job started
#   old      with one that does not
#   upgrade  from a site of 0.3.0, whose source and packages are in FOLDER

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/slurm/cluster.sh"
source "$ROOT/tests/clusters/slurm/jobs.sh"
source "$ROOT/tests/clusters/slurm/containers.sh"
source "$ROOT/tests/clusters/site/nodes.sh"
source "$ROOT/tests/clusters/site/operator.sh"
source "$ROOT/tests/clusters/site/same_jobs.sh"
source "$ROOT/tests/clusters/site/cases.sh"
source "$ROOT/tests/clusters/site/upgrade.sh"

isolate "$@"
add_shared_folder
shadow /usr
if [[ $1 == upgrade ]]; then configure_slurm "TaskProlog=$SHARE/task-prolog"; else configure_slurm; fi
if [[ $1 != old ]]; then use_new_slurm; fi
make_image
prepare_machines
start_cluster
furnish_nodes
# The member has no credential, and variables for another Vault that ours would refuse.
# shellcheck disable=SC2034 # as_member reads it.
MEMBER_ENV=(VAULT_ADDR=https://other.example VAULT_SKIP_VERIFY=maybe VAULT_CLIENT_TIMEOUT=1ns)
passed "$(srun --version) is up"

if [[ $1 == upgrade ]]; then
  run_cases "site_of_last_release:$2"
  run_cases upgrade_two_nodes
  run_cases upgrade_the_rest
  run_cases "${SAME_JOBS[@]/#/same_job:site:}"
  run_cases task_prolog_on_hung_file_systems
else
  run_cases "${SAME_JOBS[@]/#/same_job:file:}"
  run_cases five_steps
  apply_fleet
  vault operator seal >/dev/null
  run_cases "${SAME_JOBS[@]/#/same_job:site:}" tags_and_locks containers heterogeneous mpirun
  unseal_vault
  # These change the secret, the mirror or a node, so each runs alone.
  run_cases no_nccl
  run_cases unknown_kind_of_node
  run_cases team_layer
  run_cases broken_mirror
fi
if [[ $1 == new ]]; then
  run_cases change_during_jobs
  run_cases versions_in_a_loop
  run_cases requeue
  run_cases roll_back_and_turn_off
fi

wait_for 30 all_nodes_are_idle
passed "no node was drained"
