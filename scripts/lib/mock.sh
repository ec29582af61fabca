# shellcheck shell=bash
# The mock Vault program, for scripts.

ignore_users_settings() {
  unset "${!VAULT_@}" "${!NCCL_@}" {http,https,all,no}_proxy {HTTP,HTTPS,ALL,NO}_PROXY
  export NCCL_CONF_FILE=/dev/null NCCL_SOCKET_IFNAME=lo
}

stop_mock() {
  if [[ -n ${mock_pid:-} ]] && kill "$mock_pid" 2>/dev/null; then wait "$mock_pid" || true; fi
  rm -rf -- "$mock_folder"
}

# start_mock PROGRAM [PATH JSON]... exports the variables that reach it. It stops with the script.
start_mock() {
  local command=("$1")
  mock_folder=$(mktemp -d)
  trap stop_mock EXIT
  while (($# > 2)); do
    printf '%s' "$3" >"$mock_folder/$#.json"
    command+=(--put "$2=$mock_folder/$#.json")
    shift 2
  done
  "${command[@]}" --env-file "$mock_folder/env" >/dev/null &
  mock_pid=$!

  local deadline=$((SECONDS + 30))
  until [[ -s $mock_folder/env ]]; do
    if ! kill -0 "$mock_pid" 2>/dev/null || ((SECONDS > deadline)); then
      die "the mock Vault did not start"
    fi
    sleep 0.05
  done
  # shellcheck source=/dev/null
  source "$mock_folder/env"
}
