# shellcheck shell=bash disable=SC2154
# The stage of scripts/test-gpu for what reaches NCCL. secret/fleet has a value for this GPU's model.

FLEET="NCCL_ENV_VAULT_PATH=secret/fleet NCCL_DEBUG=INFO"
USED_SECRET='NCCL_BUFFSIZE set by environment to 2097152'

tuner_plugin() {
  NCCL_TUNER_PLUGIN=$built/lib/libtest-tuner.so NCCL_ENV_VAULT_EXPORT='TUNER_EXPORTED_*' \
    run_job all_reduce "NCCL_ENV_PLUGIN=$plugin $FLEET"
  all_passed
  expect "$run/0" 'ncclEnvVault loaded' "goes by the facts: gpu:$model" "$USED_SECRET" \
    'tuner: TUNER_PRIVATE_KEY: get.h matches, getenv unset' \
    'tuner: TUNER_EXPORTED_KEY: get.h matches, getenv matches'
}

launcher_on_each_rank() {
  run_job all_reduce "$FLEET" "$FLEET"
  all_passed
  expect "$run/0" "$USED_SECRET"
  expect "$run/1" "$USED_SECRET"
}

launcher_above_torchrun() {
  local log=$mock_folder/torchrun
  NCCL_ENV_VAULT_PATH=secret/fleet NCCL_DEBUG=INFO timeout 120 "$nccl_vault" exec --plugin -- "${python[@]}" \
    -m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 "$JOB" all_reduce &>"$log" ||
    die "the job failed: $(<"$log")"
  (($(grep -cF "$USED_SECRET" "$log") == 2)) || die "not both ranks used the secret: $(<"$log")"
}

# guard_stops PLUGIN
guard_stops() {
  run_job all_reduce '' "+NCCL_ENV_PLUGIN=$1"
  [[ ${statuses[*]} == '1 1' ]] || fail_job "both ranks should have stopped"
  expect "$run/1" /nccl-env-vault-was-not-loaded
}

missing_plugin() { guard_stops missing; }
replaced_plugin() { guard_stops "$built/lib/libnccl-env-other.so"; }

stage_plugin() {
  side_by_side tuner_plugin launcher_on_each_rank launcher_above_torchrun missing_plugin replaced_plugin
}
