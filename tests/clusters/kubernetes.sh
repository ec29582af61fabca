#!/usr/bin/env bash
# Follows docs/kubernetes.md with real pods, real Vault and real NCCL. Each job has a namespace of
# its own name, so that all run at once. scripts/test-clusters runs this.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/kubernetes/cgroups.sh"
source "$ROOT/tests/clusters/kubernetes/cluster.sh"
source "$ROOT/tests/clusters/kubernetes/images.sh"

JOBS_OF_TWO=(training annotated injector)
# shellcheck disable=SC2034 # The page's command reads it.
IMAGE=nccl-env-vault:test

tidy_host() { remove_cgroups; }

follow_page() (cd unpacked && follow docs/kubernetes.md "$@")

make_namespace() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/enforce=restricted
} >/dev/null

# job [FILTER] prints the ordinary Job, with any change.
job() {
  kubectl create -f "$ROOT/tests/clusters/kubernetes/job.yaml" --dry-run=client -o json |
    jq "del(.metadata.namespace) | ${1:-.}"
}

# annotated_job PATH [FILTER]
annotated_job() { job ".spec.template.metadata.annotations[\"nccl-env-vault/path\"] = \"$1\" | ${2:-.}"; }

# single_pod_job MEMBERS prints a Job of one pod, whose container has those members of an object.
single_pod_job() {
  job ".spec |= {template} | del(.spec.template.spec.affinity) |
    .spec.template.spec.containers[0] += {resources: {limits: {\"nvidia.com/gpu\": 1}}, $1}"
}

submit() { kubectl -n "$1" create -f - >/dev/null; }

# admitted_pod NAMESPACE prints the pod of the Job on stdin, as the policies would leave it.
admitted_pod() {
  jq '.spec.template + {apiVersion: "v1", kind: "Pod"} | .metadata.name = "probe"' |
    kubectl -n "$1" create -f - --dry-run=server -o json
}

# new_pods_have NAMESPACE TEXT
new_pods_have() { [[ $(annotated_job secret/nccl | admitted_pod "$1") == *"$2"* ]]; }
new_jobs_have() { [[ $(job '.metadata.name = "probe"' | kubectl -n "$1" create -f - --dry-run=server -o json) == *"$2"* ]]; }

# No webhook runs here, so the stand-in gets a Job whose template is the admitted pod.
submit_to_injector() {
  local helm=(helm --namespace kube-system) pod
  kubectl -n injector create secret generic vault-ca --from-file=ca.crt="$VAULT_CACERT"
  "${helm[@]}" upgrade nccl-env-vault unpacked/share/nccl-env-vault/kubernetes/chart --reuse-values \
    --set injector.enabled=true --set-json 'injector.annotations={"tls-secret": "vault-ca", "ca-cert": "/vault/tls/ca.crt"}'
  wait_for 60 new_pods_have injector nccl-injector
  # In Agent's group, a search can read its token.
  pod=$(annotated_job secret/nccl@1 '.spec.template.spec.securityContext.runAsGroup = 1000' | admitted_pod injector)
  job | jq --argjson pod "$pod" '.spec.template = ($pod | {spec, metadata: {annotations: .metadata.annotations}})' |
    jq -f "$ROOT/tests/clusters/kubernetes/inject.jq" | submit injector
  "${helm[@]}" rollback nccl-env-vault 1
  wait_for 60 new_pods_have injector nccl-direct
} >/dev/null

# log_has NAMESPACE CONTAINER COUNT PATTERN saves the log of the job's pods as NAMESPACE.log.
log_has() {
  kubectl -n "$1" logs --tail=-1 -l job-name=train -c "$2" >"$1.log" &&
    (($(grep -Ec -e "$4" "$1.log") >= $3))
}

await_log() {
  local deadline=$((SECONDS + 120))
  until log_has "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || die "the job in $1 never said '$4':"$'\n'"$(
      kubectl -n "$1" get pods,events
      kubectl -n "$1" logs --tail=20 -l job-name=train --all-containers --ignore-errors --prefix
    )"
    sleep 1
  done
}

# pod_on NAMESPACE NODE
pod_on() { kubectl -n "$1" get pods --field-selector="spec.nodeName=$2" -o name; }

job_name() { echo "train-$(kubectl -n "$1" get job train -o jsonpath='{.metadata.uid}')"; }

test_unpinned() {
  await_log unpinned train 2 '^address 127.0.0.1:20002$'
  await_log uncompared train 1 "set the annotation nccl-env-vault/path to 'secret/nccl@2'"
  kubectl -n uncompared delete job train >/dev/null
  passed 'two pods with no version run on the newest, and stop if their ranks cannot compare'
}

test_pods_that_did_not_ask() {
  await_log no-command train 1 '^address 127.0.0.1:20002$'
  await_log old-nccl train 1 '^address 127.0.0.1:20002$'
  await_log no-glibc train 1 '^it runs$'
  await_log lab train 1 '^LL 1$'
  passed "a namespace serves a container with no command, an old NCCL and a team's secret, and spares an image with no glibc"
}

# version_on NAMESPACE NODE
version_on() {
  kubectl -n "$1" get "$(pod_on "$1" "$2")" -o jsonpath='{.status.initContainerStatuses[0].state.terminated.message}'
}

test_roll_out() {
  follow_page 'Roll a version'
  wait_for 60 new_jobs_have training secret/nccl@2
  kubectl -n training delete "$(pod_on training n2)" --grace-period=1 >/dev/null
  # shellcheck disable=SC2016
  single_pod_job 'command: ["sh", "-c", "echo $NCCL_ENV_VAULT_PINNED"]' | jq '.metadata.name = "later"' | submit training
  kubectl -n training wait --for=condition=Complete --timeout=120s job/later >/dev/null
  expect_equal 'the version of a new Job' "$(kubectl -n training logs job/later -c train)" secret/nccl@2
  kubectl -n training delete job later --cascade=foreground >/dev/null
  await_log training train 2 'torchrun is waiting'
  expect_equal 'the version of a replaced pod' "$(version_on training n2)" secret/nccl@1
  passed "after the namespace has moved, a running Job's new pod has the old version, and a new Job the new one"
}

# files_with_tokens NAMESPACE searches the training container, and the variables of its processes.
files_with_tokens() {
  # shellcheck disable=SC2016
  kubectl -n "$1" exec "$(pod_on "$1" n1)" -c train -- sh -c '
    { find / \( -path /proc -o -path /sys -o -path /peers \) -prune -o -type f -print
      ls /proc/[0-9]*/environ; } | xargs grep -lsE "(hv[sb]\.|eyJ)[A-Za-z0-9_-]{24}"; true' |
    sed 's|/\.\.[0-9_.]*/|/|' | sort | xargs
}

test_no_token() {
  local own=/var/run/secrets/kubernetes.io/serviceaccount/token
  expect_equal 'tokens in the training container' "$(files_with_tokens annotated)" "$own"
  expect_equal 'tokens under the injector' "$(files_with_tokens injector)" "$own /vault/secrets/token"
  passed "the training container has only the token that Kubernetes gives every pod"
}

test_kubectl_exec() {
  kubectl -n annotated exec "$(pod_on annotated n2)" -c train -- nccl-host /peers/nccl/libnccl.so.2 \
    &>exec.log || die "$(<exec.log)"
  expect_text '^address 198\.18\.2\.' exec.log
  passed "a process from kubectl exec gets its node's values"
}

test_late_ranks() {
  kubectl -n "$1" wait --for=condition=Complete --timeout=120s job/train >/dev/null
  kubectl -n "$1" logs -c train "$(pod_on "$1" n1)" >n1.ranks
  kubectl -n "$1" logs -c train "$(pod_on "$1" n2)" >n2.ranks
  expect_lines 8 '^address 127\.0\.0\.1:' n1.ranks
  expect_lines 8 '^address 198\.18\.2\.' n2.ranks
  local guard=/nccl-env-vault-was-not-loaded
  [[ $1 != training ]] || guard=
  await_log "$1" train 2 "TORCH_NCCL_BLOCKING_WAIT=1 and $guard\$"
  expect_lines 0 'hv[sb]\.|eyJ' "$1.log"
  passed "$1: with no Vault, restarted containers give 16 ranks their node's values"
}

test_records() {
  local job pods=2
  [[ $1 != training ]] || pods=3
  job=$(job_name "$1")
  "$PREFIX/bin/nccl-vault" explain - <"$1.log" &>"$1.explained" || die "$(<"$1.explained")"
  expect_text "^ok: job $job.* 16 ranks" "$1.explained"
  expect_text secret/nccl@1 "$1.explained"
  expect_equal "the reads of $1" "$(requests "$job" | grep -c ' secret/data/nccl$')" "$pods"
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
cp -R -- "$PREFIX" unpacked
follow_page '1. '
vault kv metadata delete secret/nccl >/dev/null
# NCCL's id holds the address of the interface that it was given.
vault kv put secret/nccl NCCL_SOCKET_IFNAME@host:n1=lo NCCL_SOCKET_IFNAME@host:n2=eth0 \
  TORCH_NCCL_BLOCKING_WAIT=1 >/dev/null
put_version 2
start_controllers
cp api.pem unpacked/cluster-ca.pem
vault kv put secret/lab NCCL_PROTO=LL >/dev/null
for namespace in "${JOBS_OF_TWO[@]}" unpinned uncompared no-command old-nccl no-glibc lab; do make_namespace "$namespace"; done
follow_page '3. '
follow_page '4. '
(cd unpacked && follow docs/pods.md 'Give a team')
kubectl annotate namespace no-command old-nccl no-glibc nccl-env-vault/path=secret/nccl@2 >/dev/null
await_nodes 32
wait_for 60 new_jobs_have no-glibc secret/nccl@2
wait_for 60 new_pods_have training nccl-direct
passed 'two nodes are ready, with the chart and an image from the shipped Dockerfile'

submit_to_injector
job | submit training
annotated_job secret/nccl@1 | submit annotated
rank='.spec.template.spec.containers[0] += {image: "shell-less:test", resources: {limits: {"nvidia.com/gpu": 1}},
  command: ["nccl-host", "/peers/nccl/libnccl.so.2"]}'
annotated_job secret/nccl "$rank" | submit unpinned
annotated_job secret/nccl "$rank"' | .spec.template.spec.containers[0].env = [{name: "NCCL_CUMEM_ENABLE", value: "0"}]' |
  submit uncompared
single_pod_job 'image: "shell-less:test", command: null' | submit no-command
single_pod_job 'command: ["nccl-host", "/peers/nccl-old/libnccl.so.2"]' | submit old-nccl
single_pod_job 'image: "pause:test", command: ["echo", "it runs"]' | submit no-glibc
# shellcheck disable=SC2016
single_pod_job 'command: ["sh", "-c", "echo $NCCL_PROTO $TORCH_NCCL_BLOCKING_WAIT"]' | submit lab
for namespace in "${JOBS_OF_TWO[@]}"; do await_log "$namespace" train 2 'torchrun is waiting'; done

test_unpinned
test_pods_that_did_not_ask
test_roll_out
test_no_token
test_kubectl_exec
stop_vault
for namespace in "${JOBS_OF_TWO[@]}"; do
  test_late_ranks "$namespace"
  test_records "$namespace"
done
follow_page 'See what a job got'
