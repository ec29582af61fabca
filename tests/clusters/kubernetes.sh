#!/usr/bin/env bash
# Follows docs/kubernetes.md with real pods, real Vault and real NCCL. Each job has a namespace of
# its own name, so that all run at once. scripts/test-clusters runs this.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/kubernetes/cgroups.sh"
source "$ROOT/tests/clusters/kubernetes/cluster.sh"
source "$ROOT/tests/clusters/kubernetes/images.sh"

OVERLAYS=(direct injector)

tidy_host() { remove_cgroups; }

# set_up NAMESPACE does what "Set up once" asks for.
set_up() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/enforce=restricted
  kubectl -n "$1" create secret generic vault-ca --from-file=ca.crt="$VAULT_CACERT"
  cp -R -- "$PREFIX/share/nccl-env-vault/kubernetes" "$1"
  sed -i "s/^namespace: .*/namespace: $1/; s/newTag: replace-me/newTag: test/" \
    "$1/base/kustomization.yaml"
} >/dev/null

# Each namespace runs one overlay, so each of the two roles is bound to that overlay's namespace.
configure_vault() {
  kubectl create serviceaccount reviewer
  kubectl create clusterrolebinding reviewer --clusterrole=system:auth-delegator \
    --serviceaccount=default:reviewer
  kubectl create token reviewer >private/reviewer
  "$PREFIX/share/nccl-env-vault/vault/configure" --kubernetes direct/trainer \
    --kubernetes-host "$API_SERVER" --kubernetes-ca api.pem --reviewer-token private/reviewer
  vault write auth/kubernetes/role/nccl-injector bound_service_account_namespaces=injector
} >/dev/null

pin() {
  local pin
  pin=$("$PREFIX/bin/nccl-vault" pin)
  echo "NCCL_ENV_VAULT_PINNED=$pin" >"$1/base/pin.env"
}

submit() {
  kubectl apply -k direct/direct
  kubectl create -k injector/injector --dry-run=client -o json |
    jq -f "$ROOT/tests/clusters/kubernetes/inject.jq" | kubectl apply -f -
  kubectl apply -k unpinned/direct
} >/dev/null

save_log() { kubectl -n "$1" logs --tail=-1 -l job-name=train -c train >"$1.log"; }

has_ended() {
  kubectl -n "$1" get job train -o jsonpath='{.status.conditions[*].type}' |
    grep -Eq 'Complete|Fail'
}

describe_pods() {
  kubectl -n "$1" get pods,events
  kubectl -n "$1" logs --tail=20 -l job-name=train --all-containers --ignore-errors --prefix
}

pods_have_met() { save_log "$1" && [[ $(grep -c 'torchrun is waiting' "$1.log") == 2 ]]; }

# await NAMESPACE CONDITION waits for a function to hold, and gives up when the job has ended.
await() {
  local deadline=$((SECONDS + 120))
  until "$2" "$1" 2>/dev/null; do
    if has_ended "$1" || ((SECONDS > deadline)); then
      "$2" "$1" || die "the job in $1 never came to $2:"$'\n'"$(describe_pods "$1" 2>&1)"
    fi
    sleep 1
  done
}

# One line is enough, since the first pod to fail may take the other and its log with it.
has_refused_the_pin() { save_log "$1" && grep -q 'the output of .nccl-vault pin' "$1.log"; }

test_forgotten_pin() {
  await unpinned has_refused_the_pin
  expect_lines 0 torchrun unpinned.log
  await unpinned has_ended
  kubectl -n unpinned wait --for=condition=Failed job/train >/dev/null
  passed 'a forgotten pin fails the job before the training starts'
}

test_clean_up() {
  local maps=(kubectl -n unpinned get configmap -o name)
  pin unpinned
  # The Job itself cannot be changed, but its new ConfigMap is made all the same.
  if kubectl apply -k unpinned/direct &>reapplied.log; then die 'a Job took a new pin'; fi
  expect_equal 'ConfigMaps after two pins' "$("${maps[@]}" | grep -c nccl-vault)" 2
  kubectl -n unpinned delete job,configmap -l app.kubernetes.io/name=train >/dev/null
  expect_equal 'what is left' "$(kubectl -n unpinned get job,configmap -o name)" \
    configmap/kube-root-ca.crt
  passed "one command removes the Job and every pin's ConfigMap"
}

# A process that the pod's command did not start lacks the key, and so shows that Vault is needed.
test_vault_is_gone() {
  local pod
  pod=$(kubectl -n direct get pods -o jsonpath='{.items[0].metadata.name}')
  if kubectl -n direct exec "$pod" -c train -- env VAULT_CLIENT_TIMEOUT=1 \
    nccl-host /peers/nccl/libnccl.so.2 &>keyless.log; then
    die "a process without the pod's key started without Vault"
  fi
  expect_text '"outcome":"failed".*vault.example' keyless.log
  passed "without the pod's key, a rank needs Vault"
}

# kubelet would take eight minutes to rotate a token, so this overwrites the files. It is repeated,
# because kubelet may put the old token back before the pod has looked.
change_credentials() {
  local kubelet file
  for kubelet in n*/kubelet.pid; do
    for file in "/proc/$(<"$kubelet")"/root/var/lib/kubelet/pods/*/volumes/*/vault-*/token; do
      if [[ -f $file ]]; then echo rotated >"$file" || true; fi
    done
  done
}

ranks_have_ended() { change_credentials && has_ended "$1"; }

job_name() { echo "train-$(kubectl -n "$1" get job train -o jsonpath='{.metadata.uid}')"; }

test_late_ranks() {
  await "$1" ranks_have_ended
  save_log "$1"
  expect_lines 16 '^address 127.0.0.1:20002$' "$1.log"
  kubectl -n "$1" wait --for=condition=Complete job/train >/dev/null
  expect_lines 2 'TORCH_NCCL_BLOCKING_WAIT=1 and /nccl-env-vault-was-not-loaded$' "$1.log"
  expect_lines 0 'hv[sb]\.|eyJ' "$1.log"
  passed "$1: 16 ranks that start late, with another token and no Vault, get the pinned version"
}

test_records() {
  local job
  job=$(job_name "$1")
  expect_lines 16 '^\{"nccl_env_vault":1.*"outcome":"cached"' "$1.log"
  "$PREFIX/bin/nccl-vault" explain - <"$1.log" &>"$1.explained" || die "$(<"$1.explained")"
  expect_text "$job.* 16 ranks" "$1.explained"
  expect_text secret/nccl@2 "$1.explained"
  expect_equal "the reads of $1" "$(requests "$job" | grep -c ' secret/data/nccl$')" 2
  passed "$1: explain finds all ranks alike in the pods' logs, and each pod read once"
}

if ! has_known_cgroups; then
  note 'SKIPPED the pods, which take cgroup v1 with a writable hierarchy for each controller'
  exit 0
fi
isolate "$@"

start_cluster
build_images
start_vault
put_version 1
start_controllers
for namespace in "${OVERLAYS[@]}" unpinned; do set_up "$namespace"; done
configure_vault 2>configure.log || die "$(<configure.log)"
await_nodes 24
passed 'two nodes are ready, with an image from the shipped Dockerfile'

put_version 2 TORCH_NCCL_BLOCKING_WAIT=1
for overlay in "${OVERLAYS[@]}"; do pin "$overlay"; done
put_version 3
submit
for overlay in "${OVERLAYS[@]}"; do await "$overlay" pods_have_met; done
expect_equal 'logins and reads by four pods' "$(requests | wc -l)" 8
passed "both overlays' pods have read the secret, and met by name"

test_forgotten_pin
test_clean_up
stop_vault
test_vault_is_gone
for overlay in "${OVERLAYS[@]}"; do
  test_late_ranks "$overlay"
  test_records "$overlay"
done
