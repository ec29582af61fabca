# shellcheck shell=bash
# A Kubernetes of two nodes. It has no kube-proxy, so only headless Services work.

API_SERVER=https://$HUB:6443
NODES=(1 2)

write_credentials() {
  local token
  token=$(</proc/sys/kernel/random/uuid)
  export KUBECONFIG=$STATE/private/kubeconfig
  mkdir -m 700 private
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub \
    -addext "subjectAltName=IP:$HUB" -keyout private/api.key -out api.pem 2>openssl.log
  openssl genrsa -out private/accounts.key 2048
  echo "$token,admin,1,system:masters" >private/users.csv
  cat >"$KUBECONFIG" <<EOF
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: admin}}]
clusters: [{name: test, cluster: {server: "$API_SERVER", certificate-authority: "$STATE/api.pem"}}]
users: [{name: admin, user: {token: "$token"}}]
EOF
}

# start_cluster returns at once. The nodes join when build_images has ended.
start_cluster() {
  local node etcd=http://127.0.0.1:2379
  PATH+=:$PEERS/kubernetes/bin:$PEERS/coredns/bin
  write_credentials
  etcd --data-dir=/run/etcd --unsafe-no-fsync --listen-client-urls=$etcd \
    --advertise-client-urls=$etcd &>etcd.log &
  kube-apiserver --etcd-servers=$etcd --bind-address="$HUB" --advertise-address="$HUB" \
    --tls-cert-file=api.pem --tls-private-key-file=private/api.key \
    --service-account-issuer="$API_SERVER" --service-account-key-file=private/accounts.key \
    --service-account-signing-key-file=private/accounts.key --token-auth-file=private/users.csv \
    --authorization-mode=RBAC --service-cluster-ip-range=198.19.0.0/24 \
    --feature-gates=MutatingAdmissionPolicy=true \
    --runtime-config=admissionregistration.k8s.io/v1beta1=true \
    --kubelet-preferred-address-types=InternalIP &>api-server.log &
  for node in "${NODES[@]}"; do
    link_node "$node"
    (
      join_new_cgroups "n$node"
      on_node "$node" unshare --cgroup "$ROOT/tests/clusters/kubernetes/node" "$node"
    ) &>"n$node.log" &
  done
}

start_controllers() {
  local options=(--kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0)
  wait_for 120 kubectl get --raw /readyz
  kube-controller-manager "${options[@]}" --root-ca-file=api.pem \
    --service-account-private-key-file=private/accounts.key \
    --flex-volume-plugin-dir="$STATE/volume-plugins" &>controllers.log &
  kube-scheduler "${options[@]}" &>scheduler.log &
  cat >Corefile <<EOF
. {
  bind $HUB
  kubernetes cluster.local {
    kubeconfig $KUBECONFIG
  }
  hosts /etc/hosts {
    fallthrough
  }
}
EOF
  coredns -conf Corefile &>coredns.log &
}

# await_nodes GPUS gives each node that many make-believe GPUs.
await_nodes() {
  local node
  for node in "${NODES[@]}"; do
    wait_for 120 kubectl wait --for=condition=Ready --timeout=10s "node/n$node"
    kubectl patch "node/n$node" --subresource=status --type=merge --patch="$(jq -n --arg gpus "$1" \
      '{"nvidia.com/gpu": $gpus} | {status: {capacity: ., allocatable: .}}')" >/dev/null
  done
}
