# shellcheck shell=bash
# A real Vault dev server on loopback, for scripts. Call ignore_users_settings first.

vault_cli() { HOME=$vault_folder "$TEST_PEERS_DIR/vault/bin/vault" "$@"; }

stop_vault() {
  # It keeps nothing, and a test may have suspended it.
  if [[ ${vault_pid:-} ]] && kill -KILL "$vault_pid" 2>/dev/null; then wait "$vault_pid" 2>/dev/null || true; fi
  vault_pid=
  rm -rf -- "$vault_folder"
  unset "${!VAULT_@}"
}

# Exports the variables that reach it as root. It stops with the script, and vault_folder goes too.
start_vault() {
  local deadline=$((SECONDS + 60)) port
  vault_folder=$(mktemp -d)
  trap stop_vault EXIT
  : >"$vault_folder/log"
  # Vault cannot say which port it was given, so this tries some below those that the kernel gives.
  until grep -q '^Root Token: ' "$vault_folder/log"; do
    ((SECONDS < deadline)) || die "Vault did not start: $(tail "$vault_folder/log")"
    if [[ -z ${vault_pid:-} ]] || ! kill -0 "$vault_pid" 2>/dev/null; then
      port=$((10000 + RANDOM % 10000))
      HOME=$vault_folder "$TEST_PEERS_DIR/vault/bin/vault" server -dev-tls -dev-no-store-token \
        -dev-tls-cert-dir="$vault_folder" -dev-listen-address="127.0.0.1:$port" \
        >"$vault_folder/log" 2>&1 &
      vault_pid=$!
    fi
    sleep 0.2
  done
  VAULT_TOKEN=$(sed -n 's/^Root Token: //p' "$vault_folder/log")
  export VAULT_TOKEN VAULT_ADDR=https://127.0.0.1:$port VAULT_CACERT=$vault_folder/vault-ca.pem
  # The KV mount refuses requests for a moment after the start.
  until vault_cli read secret/config &>/dev/null; do
    ((SECONDS < deadline)) || die "Vault's KV mount did not come up: $(tail "$vault_folder/log")"
    sleep 0.2
  done
}
