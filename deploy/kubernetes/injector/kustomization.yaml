# Vault's Agent Injector logs in, and leaves a token for the plugin.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - path: job.yaml

# Agent must log in to the Vault that the plugin reads.
replacements:
  - source: {kind: ConfigMap, name: nccl-vault, fieldPath: data.VAULT_ADDR}
    targets:
      - select: {kind: Job, name: train}
        fieldPaths:
          - spec.template.metadata.annotations.[vault.hashicorp.com/service]
