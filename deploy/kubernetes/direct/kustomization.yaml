# The plugin logs in to Vault with the pod's own identity.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
patches:
  - path: job.yaml
