# shellcheck shell=bash
# The words that the cases use. Each case runs in an empty folder, which is also its HOME.

set -o pipefail
export PATH=$PREFIX/bin:$PATH NCCL_ENV_PLUGIN=$PREFIX/lib/libnccl-env-vault.so
export NCCL_CONF_FILE=/dev/null LC_ALL=C

# steps STEP... runs the plugin through the steps of plugin-host.
steps() { "$PLUGIN_HOST" "$NCCL_ENV_PLUGIN" "$@"; }

# plugin [NAME...] prints what init returns, and what getEnv then answers.
plugin() {
  (($# > 0)) || set -- NCCL_ALGO
  steps init "${@/#/get:}" finalize
}

# Later releases may add members and findings, and reword messages. These two keep what 0.1.0 promises.
show_json() {
  nccl-vault show --json "$@" |
    jq -c '(.layers[] | {path, version}), (.entries[] | {name, value, source, shadows})'
}

check_json() {
  nccl-vault check --json "$@" | jq -c '{ok}, [.steps[] | "\(.name) \(.status)"],
    ([.steps[], .findings[] | .message | type] | unique),
    (.findings[] | {code, name} | select(.code | IN("unknown-name", "misread-integer",
      "stray-characters", "too-early", "never-asked", "overrides-environment", "own-setting")))'
}
