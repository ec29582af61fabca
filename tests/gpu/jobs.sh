# shellcheck shell=bash disable=SC2154
# How scripts/test-gpu runs a job, and what it expects of one.

JOB=$ROOT/tests/gpu/job.py

# run_job CASE RANK... runs a case of job.py to its end. Each RANK is a list of NAME=VALUE. A rank
# has a launcher, unless its list starts with NCCL_ENV_PLUGIN. What follows a + is set after the
# launcher, as by a profile.
#
# It sets `statuses`, and `run` to a folder with the records and a log for each rank.
run_job() {
  local case=$1 rank before after launcher pids=()
  shift
  run=$(mktemp -d "$mock_folder/run.XXXXXX")
  statuses=()
  for ((rank = 0; rank < $#; rank++)); do
    IFS=+ read -r before after <<<"${*:rank+1:1}"
    read -ra before <<<"$before"
    read -ra after <<<"$after"
    launcher=("$nccl_vault" exec --plugin --)
    if [[ ${before[0]:-} == NCCL_ENV_PLUGIN=* ]]; then launcher=(); fi
    env RANK=$rank WORLD_SIZE=$# MASTER_ADDR=127.0.0.1 NCCL_ENV_VAULT_REPORT="$run/records" \
      "${before[@]}" "${launcher[@]}" env "${after[@]}" \
      timeout -s KILL 120 "${python[@]}" "$JOB" "$case" "$run/meeting" &>"$run/$rank" &
    pids+=($!)
  done
  for rank in "${!pids[@]}"; do
    statuses[rank]=0
    wait "${pids[rank]}" 2>/dev/null || statuses[rank]=$?
  done
}

fail_job() { die "$1; the ranks ended with ${statuses[*]}:"$'\n'"$(tail -n 30 -- "$run"/[0-9])"; }

# expect LOG TEXT...
expect() {
  local text
  for text in "${@:2}"; do
    grep -qF -- "$text" "$1" || die "the log lacks \"$text\": $(tail -n 40 -- "$1")"
  done
}

all_passed() {
  local rank
  for rank in "${!statuses[@]}"; do
    if ((statuses[rank] != 0)); then fail_job "the job should have passed"; fi
    expect "$run/$rank" "passed on $model"
  done
}

# all_stopped TEXT prints how long the slowest rank took to raise an exception with that text.
all_stopped() {
  local rank
  for rank in "${!statuses[@]}"; do
    if ((statuses[rank] != 1)) || ! grep -A 3 'Last error' "$run/$rank" | grep -qF "ncclEnvVault found that $1"; then
      fail_job "each rank should have raised \"$1\""
    fi
  done
  sed -n 's/^failed after \(.*\) s$/\1/p' "$run"/[0-9] | sort -n | tail -n 1
}

# has_verdicts VERDICT COUNT fails unless the records have that many communicators, all judged so.
has_verdicts() {
  local found
  found=$(cat -- "$run"/records/* | grep -oP '"verdict":"\K\w+' | sort | uniq -c | xargs) || true
  [[ $found == "$2 $1" || ($2 == 0 && -z $found) ]] || fail_job "the records have '$found', not '$2 $1'"
}

# side_by_side FUNCTION... runs them at once, and fails if one does.
side_by_side() {
  local case pid pids=() status=0
  for case; do
    { "$case" && echo "$case passed"; } &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=1; done
  return "$status"
}
