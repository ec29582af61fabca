# shellcheck shell=bash
# shellcheck disable=SC2034
# How the cases submit jobs and judge them.

RANK=("$NCCL_HOST" "$PEERS/nccl-v2/lib/libnccl.so.2")
GUARD=/nccl-env-vault-was-not-loaded

# as_member [NAME=VALUE...] COMMAND...
as_member() {
  setpriv --reuid "$MEMBER_ID" --regid "$MEMBER_ID" --clear-groups env -i \
    PATH="/usr/bin:/bin:$PEERS/apptainer/bin" HOME="$MEMBER_HOME" USER=member \
    "${MEMBER_ENV[@]}" "$@"
}

# write_script FILE takes the lines that follow the prologue from stdin.
write_script() {
  printf '#!/bin/bash\nset -euo pipefail\nsource %q\n%s\n' "$SHARE/prologue.sh" "$(cat)" >"$1"
  chmod 755 "$1"
}

# submit [NAME=VALUE...] sbatch ARGUMENT... sets `job`, and `out` to the file with its output.
submit() {
  job=$(as_member "$@" | awk '{ print $NF }')
  out=$PWD/slurm-$job.out
}

has_ended() { [[ ! $(squeue --noheader --jobs="$job") ]]; }

# expect_end STATE
expect_end() {
  wait_for 240 has_ended
  local state
  state=$(squeue --noheader --states=all --jobs="$job" --format=%T | sort -u)
  [[ $state == "$1" ]] || die "job $job is $state, and not $1:"$'\n'"$(<"$out")"
}

# expect_ranks COUNT VERSION
expect_ranks() {
  expect_lines "$1" '^address ' "$out"
  expect_lines "$1" "^address 127.0.0.1:$((20000 + $2))\$" "$out"
}

caches() { find /run/shm /dev/shm -name "env-vault-*-$job"; }
expect_no_cache() { [[ ! $(caches) ]] || die "job $job left $(caches):"$'\n'"$(<"$out")"; }

# expect_requests COUNTS takes one for each node, as "2 0 0 0".
expect_requests() {
  local node counts=()
  for node in 1 2 3 4; do counts+=("$(count_requests "$node" "$job")"); done
  expect_equal "the nodes' requests for job $job" "${counts[*]}" "$1"
}

# expect_alike COUNT [FOLDER]
expect_alike() {
  nccl-vault explain "${2:-$MEMBER_HOME/.local/state/nccl-vault}" --job "$job" >explained || die "$(<explained)"
  expect_text "^ok: job $job: .*\\b$1 ranks" explained
}

# run_cases NAME... runs each case_NAME at once, in a folder of its own. NAME:TEXT passes it TEXT.
run_cases() {
  local name pid pids=() failures=0
  for name; do
    (
      cd -- "$(as_member mktemp -d "$MEMBER_HOME/case.XXXXXX")" || exit
      trap '(($? == 0)) || note "FAILED: $name"' EXIT
      "case_${name%%:*}" "${name#*:}"
      passed "$name"
    ) &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || failures=$((failures + 1)); done
  ((failures == 0)) || die "$failures of $# cases failed"
}
