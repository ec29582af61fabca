# What both ways to log in share. Apply ../direct or ../injector, not this folder.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: training
resources:
  - account.yaml
  - service.yaml
  - job.yaml

images:
  - name: nccl-env-vault # Built from ../Dockerfile.
    newName: nccl-env-vault
    newTag: replace-me
  - name: training
    newName: training
    newTag: replace-me

# Its name gets a hash of the contents, so a later pin never reaches a job that has started.
configMapGenerator:
  - name: nccl-vault
    envs: [settings.env, pin.env]
    options:
      immutable: true
      labels: # Each pin makes another ConfigMap. This label finds them all, to delete with the Job.
        app.kubernetes.io/name: train

replacements:
  - source: {kind: Job, name: train, fieldPath: spec.completions}
    targets:
      - select: {kind: Job, name: train}
        fieldPaths:
          - spec.parallelism
          - spec.template.spec.containers.[name=train].env.[name=NODES].value
