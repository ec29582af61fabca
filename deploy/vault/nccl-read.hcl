# All that a job needs: to read secret/nccl on a KV v2 mount.
#
#   vault policy write nccl-read nccl-read.hcl
#   vault token create -policy=nccl-read -no-default-policy -type=batch -ttl=24h
#
# On a KV v1 mount, leave out "data/".
path "secret/data/nccl" {
  capabilities = ["read"]
}
