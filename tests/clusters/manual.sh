#!/usr/bin/env bash
# Follows each page of the manual that needs no cluster, with the .deb, real Vault, real NCCL and
# real torchrun.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"

# The other rigs follow these, and .ci/run the last.
FOLLOWED_ELSEWHERE=' docs/kubernetes.md docs/pods.md docs/site.md docs/slurm.md docs/contributing.md '

sudo() { "$@"; }

furnish_node() {
  add_shared_folder
  shadow /usr
  shadow /var
  hostname gpu001
  echo "$HUB gpu001" >>/etc/hosts
  echo "$PEERS/nccl-v2/lib" >/etc/ld.so.conf.d/nccl.conf
  ldconfig -X
  printf '#!/bin/sh\nexec %s "$@"\n' "$PEERS/torch/bin/python" | install /dev/stdin /usr/bin/python
  # The second node of a job runs on this machine too.
  install /dev/stdin /usr/bin/torchrun <<'END'
#!/bin/bash
[[ $* != *'--node-rank 0'* ]] || python -m torch.distributed.run "${@/#0/1}" &>/dev/null &
exec timeout 120 python -m torch.distributed.run "$@"
END
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
}

# A reader who has logged in, and who has a training program and an empty KV mount.
become_reader() {
  HOME=$(mktemp -d "$STATE/reader.XXXXXX")
  cd || exit
  echo "$VAULT_TOKEN" >.vault-token
  unset VAULT_TOKEN
  ln -s -- "$ROOT/dist" dist
  printf '%s\n' 'import ctypes, sys' \
    'sys.exit(ctypes.CDLL("libnccl.so.2").ncclGetUniqueId(ctypes.create_string_buffer(128)))' >train.py
  printf '#!/bin/sh\nexec %s libnccl.so.2\n' "$NCCL_HOST" | install /dev/stdin train
  echo 'gpu001 slots=2' >hosts
  vault secrets disable secret
  vault secrets enable -path=secret kv-v2
  wait_for 30 vault read secret/config
} >/dev/null

# follow_page PAGE [HEADING]
follow_page() (
  become_reader
  [[ $1 == README.md || $1 == docs/job.md || $1 == docs/install.md ]] || follow docs/job.md 'Store the settings'
  follow "$@"
  passed "$1"
)

isolate "$@"
furnish_node
start_vault
cp -- "$VAULT_CACERT" /etc/ssl/vault-ca.pem
VAULT_CACERT=/etc/ssl/vault-ca.pem

failures=0
follow_page docs/install.md
for page in "$ROOT"/{README.md,docs/*.md,deploy/vault/README.md}; do
  page=${page#"$ROOT"/} heading=
  [[ $FOLLOWED_ELSEWHERE != *" $page "* && $page != docs/install.md ]] || continue
  grep -Eq '^```(sh|console)' "$ROOT/$page" || continue
  # scripts/test-package follows the README's other section.
  [[ $page != README.md ]] || heading='Run a job'
  follow_page "$page" "$heading" &
  wait $! || failures=$((failures + 1))
done
((failures == 0)) || die "$failures pages are wrong"
