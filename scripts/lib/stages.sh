# shellcheck shell=bash
# Named, timed stages. A script lists them in STAGES and defines stage_NAME for each.

# run_stages [NAME...] runs those named, or all, and stops at the first that fails.
run_stages() {
  local stage started times=()
  if (($# == 0)); then set -- "${STAGES[@]}"; fi
  for stage; do
    if [[ $stage == -h || $stage == --help ]]; then help && return; fi
    declare -F "stage_$stage" >/dev/null || wrong_usage "there is no stage '$stage'"
  done

  for stage; do
    heading "${0##*/}: $stage"
    started=$SECONDS
    "stage_$stage"
    times+=("$stage" "$((SECONDS - started))")
    note "$stage passed in ${times[-1]} s"
  done
  heading "${0##*/}: passed"
  printf '%-12s %4d s\n' "${times[@]}" total "$SECONDS"
}
