# shellcheck shell=bash
# What every script in the checkout starts with.

set -euo pipefail

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$ROOT/build
JOBS=${JOBS:-$(nproc)}

# Absolute, because each test runs in a folder of its own.
TEST_PEERS_DIR=$(realpath -m -- "${TEST_PEERS_DIR:-$BUILD/peers}")
export TEST_PEERS_DIR

heading() { printf '\n== %s\n' "$*"; }
note() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  note "$@"
  exit 1
}

# Prints the comment that opens the running script.
help() { sed -n '2,/^$/s/^# \?//p' "$0"; }

wrong_usage() {
  note "$@"
  help >&2
  exit 2
}

has() { command -v -- "$1" >/dev/null; }

# conda's name for this machine's platform.
conda_platform() { uname -m | sed 's/^x86_64$/64/; s/^/linux-/'; }

# configure DIR [CMAKE_OPTION...]
configure() {
  local dir=$1 generator=()
  shift
  # A folder that is already configured keeps its generator.
  if [[ ! -e $dir/CMakeCache.txt ]] && has ninja; then generator=(-G Ninja); fi
  cmake -S "$ROOT" -B "$dir" "${generator[@]}" --log-level=WARNING "$@"
}

# build DIR [TARGET...]
build() {
  local dir=$1
  shift
  cmake --build "$dir" --parallel "$JOBS" --target "${@:-all}"
}

# run_tests DIR [CTEST_OPTION...]
run_tests() {
  local dir=$1
  shift
  # Most tests wait on a server or a deadline, so more of them than cores fit.
  ctest --test-dir "$dir" --parallel "$((JOBS * 2))" --output-on-failure --no-tests=error "$@"
}
