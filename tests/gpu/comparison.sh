# shellcheck shell=bash disable=SC2154
# The stages of scripts/test-gpu for the comparison. secret/edited has NCCL_PROTO=Simple in version
# 1, and LL in versions 2 and 3.

EDITED=NCCL_ENV_VAULT_PATH=secret/edited

# stops_at_once TEXT
stops_at_once() {
  local seconds
  seconds=$(all_stopped "$1") || exit
  echo "${FUNCNAME[1]}: each rank failed within $seconds s, under" \
    "$(grep -ohP '"library":"\K[^"]+' "$run"/records/* | sort -u)"
  [[ $seconds == [0-4].* ]] || fail_job "that is too slow"
  has_verdicts differ "${#statuses[@]}"
}

two_pins() {
  run_job all_reduce "$EDITED@1" "$EDITED@2"
  stops_at_once 'rank 1 differs from rank 0'
  expect "$run/0" 'with NCCL_PROTO=Simple from secret/edited@1' 'rank 1 has version 2 of the secret'
  grep -B 3 -A 3 'Last error' "$run/0" | tail -n 6
}

refused_token() {
  local bare="NCCL_ENV_PLUGIN=$plugin $EDITED"
  run_job all_reduce "$bare" "$bare VAULT_TOKEN=wrong"
  stops_at_once 'rank 1 differs from rank 0'
  expect "$run/0" 'rank 1 has not read the secret'
}

stale_variable() {
  run_job all_reduce '' '' NCCL_ALGO=Tree ''
  stops_at_once 'rank 2 differs from rank 0'
  expect "$run/2" 'NCCL_ALGO=Tree from the environment'
  NCCL_ENV_VAULT_REPORT=$run/records "$nccl_vault" explain --last &>"$run/explained" || true
  expect "$run/explained" 'FAULT: ' 'rank 2 had another NCCL_ALGO'
}

stale_variable_at_a_lazy_start() {
  LAZY_START=1 run_job all_reduce '' NCCL_ALGO=Tree
  stops_at_once 'rank 1 differs from rank 0'
}

stale_variable_at_a_non_blocking_start() {
  TORCH_NCCL_USE_COMM_NONBLOCKING=1 run_job all_reduce '' NCCL_ALGO=Tree
  stops_at_once 'rank 1 differs from rank 0'
}

stale_variable_under_a_fixed_id() {
  local port
  port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  NCCL_COMM_ID=127.0.0.1:$port run_job all_reduce '' NCCL_ALGO=Tree
  stops_at_once 'rank 1 differs from rank 0'
}

# As under Ray, only their communicators tell these runs apart and number their ranks.
runs_with_no_name_or_ranks() {
  local bare="NCCL_ENV_PLUGIN=$plugin HIDE_RANK=1" first
  run_job all_reduce "$bare" "$bare" "$bare"
  all_passed
  first=$run
  run_job all_reduce "$bare" "$bare NCCL_ALGO=Tree" "$bare"
  stops_at_once 'rank 1 differs from rank 0'
  "$nccl_vault" explain "$first/records" "$run/records" --list &>"$run/listed"
  expect "$run/listed" 'ok: all 3 ranks agree' 'FAULT: rank 1 had another NCCL_ALGO'
}

stage_stops() {
  side_by_side two_pins refused_token stale_variable stale_variable_at_a_lazy_start \
    stale_variable_at_a_non_blocking_start stale_variable_under_a_fixed_id
  side_by_side runs_with_no_name_or_ranks
}

# passes VERDICT COUNT CASE RANK...
passes() {
  run_job "${@:3}"
  all_passed
  has_verdicts "$1" "$2"
}

equal_ranks() { passes agree 2 collectives '' ''; }
rank_with_no_plugin() { passes agree 2 collectives '' NCCL_ENV_PLUGIN=none ''; }
cumem_off() { NCCL_CUMEM_ENABLE=0 passes unchecked 2 collectives '' ''; }
cumem_off_on_one_rank() { passes unchecked 2 collectives '' NCCL_CUMEM_ENABLE=0; }
non_blocking_start() { TORCH_NCCL_USE_COMM_NONBLOCKING=1 passes agree 2 all_reduce '' ''; }

versions_that_agree() {
  passes agree 2 collectives "$EDITED@2" "$EDITED@3"
  expect "$run/0" 'found that rank 1 has version 3 of the secret'
}

difference_under_warn() {
  NCCL_ENV_VAULT_COMPARE=warn passes differ 2 all_reduce '' NCCL_CHUNK_SIZE=65536
  expect "$run/0" 'found that rank 1 differs from rank 0'
}

# The first rank has the newest ABI that its NCCL takes. The last one's is too old to be chained.
users_profilers() {
  local abi rank abis=(5 5 4) ranks=()
  if [[ $nccl ]]; then abis[0]=$(LC_ALL=C grep -ao 'ncclProfiler_v[0-9]' "$nccl" | tr -dc '0-9\n' | sort | tail -n 1); fi
  for abi in "${abis[@]}"; do ranks+=("NCCL_PROFILER_PLUGIN=$built/lib/libnccl-profiler-v$abi.so"); done
  passes agree 2 collectives "${ranks[@]}"
  for rank in 0 1 2; do expect "$run/$rank" "profiler v${abis[rank]} of rank $rank had events"; done
}

stage_healthy() {
  side_by_side equal_ranks rank_with_no_plugin cumem_off cumem_off_on_one_rank
  side_by_side non_blocking_start versions_that_agree difference_under_warn users_profilers
}

ddp_with_subgroups() { LAZY_START=1 passes agree 8 ddp '' '' '' ''; }
send_and_receive() { LAZY_START=1 passes agree 2 send_and_receive '' ''; }
captured_graph() { passes agree 2 graph '' ''; }
split_communicator() { passes agree 8 split '' '' '' ''; }
shrunk_communicator() { passes agree 8 shrink '' '' ''; }
two_libraries_at_once() { passes agree 6 two_libraries '' ''; }

broadcast_between_two_jobs() {
  local server="NCCL_ENV_VAULT_JOB=server NCCL_ALGO=allreduce:tree"
  LAZY_START=1 passes agree 8 two_jobs '' '' "$server" "$server"
}

stage_features() {
  side_by_side ddp_with_subgroups send_and_receive captured_graph split_communicator \
    shrunk_communicator two_libraries_at_once broadcast_between_two_jobs
}

# Two ranks take turns on the GPU, which hides small costs. One rank shows the cost on the CPU.
stage_speed() {
  local size round own ranks
  for size in 1 2; do
    for ((round = 0; round < 3; round++)); do
      for own in "NCCL_ENV_PLUGIN=$plugin" NCCL_ENV_PLUGIN=none; do
        ranks=("$own" "$own")
        run_job timed "${ranks[@]:0:size}"
        all_passed
        echo "${own/=$plugin/} $(grep -oP 'took \K[0-9.]+' "$run/0")"
      done
    done | awk -v size="$size" '!($1 in best) || $2 < best[$1] { best[$1] = $2 } END {
      with = best["NCCL_ENV_PLUGIN"]; without = best["NCCL_ENV_PLUGIN=none"]
      printf "ranks: %d, %.1f us with the plugin, %.1f us without, %.3fx\n", size, with, without, with / without
      exit with > 1.05 * without }' || die "the target is 1.05x"
  done
}
