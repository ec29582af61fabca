# All that `nccl-vault apply` needs for secret/nccl. It cannot delete a version, or change how many
# are kept.
#
#   vault policy write nccl-write nccl-write.hcl
#
# Grant it with care: whoever can write the secret can name a library for NCCL to load.
path "secret/data/nccl" {
  capabilities = ["create", "read", "update"]
}

# With this, `nccl-vault history` names each version's writer.
path "secret/metadata/nccl" {
  capabilities = ["read"]
}
