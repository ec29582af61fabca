#!/usr/bin/env bash
# The files of deploy/slurm, as packaged, on four nodes with real Slurm, Vault, NCCL and Apptainer.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/slurm/cluster.sh"
source "$ROOT/tests/clusters/slurm/jobs.sh"
source "$ROOT/tests/clusters/slurm/cases.sh"
source "$ROOT/tests/clusters/slurm/containers.sh"

# Each starts with the number of ranks that plain srun gives it.
GPU_REQUESTS=(
  '12 -n12 --gpus=12'
  '4 -N2 --gpus=4 --ntasks-per-gpu=1'
  '4 -N2 --ntasks-per-node=2 --gpus=16'
  '4 -N2 --ntasks-per-node=2 --gpus-per-node=2'
  '4 -N2 --ntasks-per-node=2 --gres=gpu:2'
  '3 -N2 -n3 --gpus-per-task=2'
  '4 -N1 --gres=gpu:2 --ntasks-per-gpu=2'
  '2 -N2 --gpus=3 --cpus-per-gpu=2'
  '2 -N2 --gpus-per-node=1 --mem-per-gpu=100M'
  '5 -N3 -n5 --gpus-per-task=1 --cpus-per-task=2 --gpu-bind=single:1 --distribution=plane=2'
)

isolate "$@"
shadow /usr
install_package
configure_slurm "TaskProlog=$SHARE/task-prolog" "Epilog=$SHARE/epilog"
start_cluster
put_version 1
give_member_a_login
make_image
passed "the cluster is up"

run_cases manual
write_odd_secrets
run_cases "${GPU_REQUESTS[@]/#/gpus:}" heterogeneous salloc mpirun explain busy_at_exit cancelled \
  strict job_inside_heterogeneous_job odd_node_stops_the_job odd_node_is_a_warning \
  late_entry_by_node early_entry_by_node launcher_before_each_rank \
  own_pin shell_is_left_alone bad_credentials task_prolog_unasked \
  apptainer apptainer_without_the_recipe \
  'pyxis_stand_in:-N2 --ntasks-per-node=2 --gpus=16' 'pyxis_stand_in:-N2 --gpus=4 --ntasks-per-gpu=1'
# A case that changes the network, the secret or Vault runs alone.
run_cases full_job
run_cases task_prolog
run_cases nested_job
run_cases sealed_vault

wait_for 30 all_nodes_are_idle
passed "no node was drained"
