# Your site's settings. Any other setting of the plugin may be added here.
apiVersion: v1
kind: PodTemplate
metadata: {name: nccl-env-vault}
template:
  spec:
    initContainers:
      - name: nccl-vault
        image: nccl-env-vault:replace-me # Built from ../Dockerfile.
        env:
          - {name: VAULT_ADDR, value: "https://vault.example:8200"}
          - {name: NCCL_ENV_VAULT_ROLE, value: nccl-direct}
          - name: VAULT_CACERT_BYTES
            value: |
              replace-me with the PEM text of Vault's CA
