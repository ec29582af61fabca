# shellcheck shell=bash disable=SC2154
# The stages of scripts/test-gpu that hold a table to real NCCL.

# for_each_row FILE FUNCTION runs six at a time, and fails if one prints WRONG.
for_each_row() {
  local row pids=() results=$mock_folder/$2
  while IFS=$'\t' read -ra row; do
    "$2" "${row[@]}" >>"$results" </dev/null &
    pids+=($!)
    if ((${#pids[@]} == 6)); then wait "${pids[@]}" && pids=(); fi
  done < <(grep -v '^#' "$ROOT/tests/gpu/$1")
  ((${#pids[@]} == 0)) || wait "${pids[@]}"
  sort "$results"
  if grep -q WRONG "$results"; then die "a row of $1 does not hold"; fi
}

# try_pair NAME FIRST SECOND VERDICT [SHARED]
try_pair() {
  local value ranks=() said result=passed wrong=
  for value in "$2" "$3"; do
    if [[ $value == - ]]; then ranks+=("${5:-}"); else ranks+=("${5:-} $1=$value"); fi
  done
  run_job collectives "${ranks[@]}"
  said=$("$nccl_vault" explain "$run/records" 2>&1 | sed -n 1p) || true
  [[ $said == "${4/STOP/FAULT}: "* ]] || wrong=': WRONG'
  if [[ $4 == STOP ]]; then
    (all_stopped 'rank 1 differs from rank 0') >/dev/null || wrong=': WRONG'
    NCCL_ENV_VAULT_COMPARE=off run_job collectives "${ranks[@]}"
    result="stopped, and unchecked it ended with ${statuses[*]}"
    if [[ ${statuses[*]} == '0 0' ]] || grep -q ncclEnvVault "$run"/[01]; then wrong=': WRONG'; fi
  else
    (all_passed) || wrong=': WRONG'
  fi
  echo "$1 $2 against $3: $result; $said$wrong"
}

stage_pairs() {
  local name
  while read -r name; do
    grep -qP "^$name\t.*\tSTOP" "$ROOT/tests/gpu/pairs.tsv" || die "no pair shows that $name breaks a job"
  done < <(awk '$6 == "compared" { print $1 }' "$ROOT/src/secret/parameters.tsv")
  for_each_row pairs.tsv try_pair
}

# run_pair NAME=VALUE... prints the first rank's log, and fails if a rank does.
run_pair() {
  local own="NCCL_ENV_PLUGIN=none NCCL_DEBUG=INFO"
  (
    export "${@?}"
    run_job all_reduce "$own" "$own"
    cat -- "$run/0"
    [[ ${statuses[*]} == '0 0' ]]
  )
}

# nccl_takes NAME VALUE succeeds if NCCL says that it read the value, and does not fail on it.
nccl_takes() {
  local output
  if [[ $1 == NCCL_NET_GDR_LEVEL ]]; then
    # NCCL reads this only for a network with GPUDirect. Sockets have none, so the job may then fail.
    output=$(run_pair "$1=$2" "NCCL_TOPO_FILE=$topology") || true
  elif ! output=$(run_pair "$1=$2"); then
    grep -qE 'Unrecognized|must have a prefix' <<<"$output" || echo "WRONG failure: $output"
    return 1
  fi
  [[ $output == *"$1 set by environment"* ]]
}

compare_verdicts() {
  local nccl=bad lint=bad
  if nccl_takes "$1" "$2"; then nccl=good; fi
  if "$nccl_vault" lint - <<<"$1='$2'" &>/dev/null; then lint=good; fi
  echo "$1=$2: $nccl for NCCL, $lint for lint$([[ $nccl == "$lint" ]] || echo ': WRONG')"
}

stage_values() {
  topology=$mock_folder/topology.xml
  run_pair "NCCL_TOPO_DUMP_FILE=$topology" >/dev/null
  sed -i 's/gdr="0"/gdr="1"/' "$topology"
  for_each_row values.tsv compare_verdicts
}
