#!/usr/bin/env bash
# Usage: site.sh new|old
# docs/site.md on four nodes with real Slurm, Vault, NCCL and Apptainer. The new Slurm tells a task
# when its job started, and the old one does not.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/slurm/cluster.sh"
source "$ROOT/tests/clusters/slurm/jobs.sh"
source "$ROOT/tests/clusters/slurm/containers.sh"
source "$ROOT/tests/clusters/site/operator.sh"
source "$ROOT/tests/clusters/site/cases.sh"

isolate "$@"
add_shared_folder
shadow /usr
configure_slurm
if [[ $1 == new ]]; then use_new_slurm; fi
start_cluster
make_image
# The member has no credential, and variables for another Vault that ours would refuse.
# shellcheck disable=SC2034 # as_member reads it.
MEMBER_ENV=(VAULT_ADDR=https://other.example VAULT_SKIP_VERIFY=maybe VAULT_CLIENT_TIMEOUT=1ns)
passed "$(srun --version) is up"

run_cases five_steps
apply_fleet
vault operator seal >/dev/null
batch_jobs=(sbatch export_none array heterogeneous mpirun opted_out tags)
if [[ $1 == new ]]; then
  run_cases "${batch_jobs[@]}" salloc bare_srun bare_heterogeneous own_apptainer:{,--cleanenv,--containall}
else
  run_cases "${batch_jobs[@]}" no_start_time own_apptainer:--containall
fi
unseal_vault

# These change the secret or the mirror, so each runs alone.
if [[ $1 == new ]]; then
  run_cases versions_in_a_loop:salloc
else
  run_cases 'versions_in_a_loop:sbatch --wait --output=out --open-mode=append --export=NONE'
fi
run_cases requeue
expect_equal "the nodes' requests to Vault" "$(requests)" ''
run_cases team_layer
run_cases broken_mirror
run_cases roll_back_and_turn_off

wait_for 30 all_nodes_are_idle
passed "no node was drained"
