#!/usr/bin/env bash
# Follows docs/kubernetes.md with real pods, real Vault and real NCCL. Each job has a namespace of
# its own name, so that all run at once. scripts/test-clusters runs this.

# shellcheck source=tests/clusters/lib.sh
source "$(dirname -- "$0")/lib.sh"
source "$ROOT/tests/clusters/kubernetes/cgroups.sh"
source "$ROOT/tests/clusters/kubernetes/cluster.sh"
source "$ROOT/tests/clusters/kubernetes/images.sh"

PAGE=$ROOT/docs/kubernetes.md
RECIPE=share/nccl-env-vault/kubernetes
JOBS_OF_TWO=(annotated injector)

tidy_host() { remove_cgroups; }

install_policy() (
  cd unpacked || exit
  sed 's/^/              /' "$VAULT_CACERT" |
    sed -i -e 's/:replace-me/:test/' -e '/replace-me with/{r /dev/stdin' -e 'd}' "$RECIPE/settings/site.yaml"
  follow docs/kubernetes.md '4. '
)

configure_vault() (
  cd unpacked || exit
  cp ../api.pem cluster-ca.pem
  follow docs/kubernetes.md '2. '
)

make_namespace() {
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/enforce=restricted
} >/dev/null

# annotated_job PATH [FILTER] prints the ordinary Job with the annotation, and any further change.
annotated_job() {
  kubectl create -f "$ROOT/tests/clusters/kubernetes/job.yaml" --dry-run=client -o json |
    jq --arg path "$1" 'del(.metadata.namespace) |
      .spec.template.metadata.annotations["nccl-env-vault/path"] = $path | '"${2:-.}"
}

submit() { kubectl -n "$1" create -f - >/dev/null; }

# Submits through the component, with the page's lines for the injector.
submit_to_injector() {
  local annotations
  annotations=$(sed -n 's|^ *\(vault.hashicorp.com/[a-z-]*\): "\?\([^" ]*\).*|{"\1": "\2"}|p' "$PAGE" |
    jq -s add)
  cp -R "unpacked/$RECIPE" injector
  sed -n 's/^ *\(- {name: NCCL_ENV_VAULT_.*\)/          \1/p' "$PAGE" >>injector/settings/site.yaml
  mkdir injector/own
  # In Agent's group, a search can read its token.
  annotated_job secret/nccl@1 ".spec.template.metadata.annotations += $annotations |
    .spec.template.spec.securityContext.runAsGroup = 1000" >injector/own/job.json
  printf '%s\n' 'resources: [job.json]' 'components: [../component]' >injector/own/kustomization.yaml
  kubectl -n injector create secret generic vault-ca --from-file=ca.crt="$VAULT_CACERT" >/dev/null
  kubectl -n injector create -k injector/own --dry-run=client -o json |
    jq -f "$ROOT/tests/clusters/kubernetes/inject.jq" | submit injector
}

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
  await_log unpinned nccl-vault 1 "set the annotation nccl-env-vault/path to 'secret/nccl@2'"
  kubectl -n unpinned delete job train >/dev/null
  passed 'a job of two pods with no version stops, and says how to pin it'
}

test_shell_less() {
  await_log shell-less train 1 '^address 127.0.0.1:20002$'
  passed 'one pod with no shell and no version runs real NCCL with the newest'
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
  await_log "$1" train 2 'TORCH_NCCL_BLOCKING_WAIT=1 and /nccl-env-vault-was-not-loaded$'
  expect_lines 0 'hv[sb]\.|eyJ' "$1.log"
  passed "$1: with no Vault, restarted containers give 16 ranks their node's values"
}

test_records() {
  local job
  job=$(job_name "$1")
  "$PREFIX/bin/nccl-vault" explain - <"$1.log" &>"$1.explained" || die "$(<"$1.explained")"
  expect_text "^ok: job $job.* 16 ranks" "$1.explained"
  expect_text secret/nccl@1 "$1.explained"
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
# NCCL's id holds the address of the interface that it was given.
vault kv put secret/nccl NCCL_SOCKET_IFNAME@host:n1=lo NCCL_SOCKET_IFNAME@host:n2=eth0 \
  TORCH_NCCL_BLOCKING_WAIT=1 >/dev/null
put_version 2
start_controllers
cp -R -- "$PREFIX" unpacked
install_policy
for namespace in "${JOBS_OF_TWO[@]}" unpinned shell-less; do make_namespace "$namespace"; done
configure_vault
await_nodes 32
passed 'two nodes are ready, with the policy and an image from the shipped Dockerfile'

annotated_job secret/nccl@1 | submit annotated
submit_to_injector
annotated_job secret/nccl | submit unpinned
annotated_job secret/nccl '.spec |= {template} | .spec.template.spec.containers[0] +=
  {image: "shell-less:test", command: ["nccl-host", "/peers/nccl/libnccl.so.2"]}' | submit shell-less
for namespace in "${JOBS_OF_TWO[@]}"; do await_log "$namespace" train 2 'torchrun is waiting'; done

test_unpinned
test_shell_less
test_no_token
test_kubectl_exec
stop_vault
for namespace in "${JOBS_OF_TWO[@]}"; do
  test_late_ranks "$namespace"
  test_records "$namespace"
done
kubectl config set-context --current --namespace=annotated >/dev/null
PATH=$PATH:$PREFIX/bin follow docs/kubernetes.md 'See what a job got'
