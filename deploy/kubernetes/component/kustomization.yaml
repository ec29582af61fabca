# For a cluster without the chart. It gives the first container of each Job what the chart would.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [../chart/pod]

patches:
  - path: site.yaml
  - target: {kind: PodTemplate, name: nccl-env-vault}
    patch: |
      - {op: add, path: /metadata/annotations, value: {config.kubernetes.io/local-config: "true"}}
  # The init container goes before the Job's own.
  - target: {kind: Job}
    patch: |
      apiVersion: batch/v1
      kind: Job
      metadata: {name: any}
      spec: {template: {spec: {initContainers: [{name: nccl-vault}]}}}
  # Fails if the container has no command.
  - target: {kind: Job}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/0, value: /.nccl-vault/bin/nccl-vault}
      - {op: add, path: /spec/template/spec/containers/0/command/1, value: exec}
      - {op: add, path: /spec/template/spec/containers/0/command/2, value: --plugin}
      - {op: add, path: /spec/template/spec/containers/0/command/3, value: --}

replacements:
  - source: {kind: PodTemplate, fieldPath: "template.spec.initContainers.[name=nccl-vault]"}
    targets: [{select: &job {kind: Job}, options: {create: true}, fieldPaths: ["spec.template.spec.initContainers.[name=nccl-vault]"]}]
  - source: {kind: PodTemplate, fieldPath: "template.spec.volumes.[name=nccl-vault]"}
    targets: [{select: *job, options: {create: true}, fieldPaths: ["spec.template.spec.volumes.[name=nccl-vault]"]}]
  - source: {kind: PodTemplate, fieldPath: "template.spec.volumes.[name=nccl-vault-identity]"}
    targets: [{select: *job, options: {create: true}, fieldPaths: ["spec.template.spec.volumes.[name=nccl-vault-identity]"]}]
  - source: {kind: PodTemplate, fieldPath: "template.spec.containers.0.volumeMounts.[name=nccl-vault]"}
    targets: [{select: *job, options: {create: true}, fieldPaths: ["spec.template.spec.containers.0.volumeMounts.[name=nccl-vault]"]}]
  - source: {kind: PodTemplate, fieldPath: "template.spec.containers.0.env.[name=NCCL_ENV_VAULT_STAGE]"}
    targets: [{select: *job, options: {create: true}, fieldPaths: ["spec.template.spec.containers.0.env.[name=NCCL_ENV_VAULT_STAGE]"]}]
  - source: {kind: PodTemplate, fieldPath: "template.spec.containers.0.env.[name=NCCL_ENV_PLUGIN]"}
    targets: [{select: *job, options: {create: true}, fieldPaths: ["spec.template.spec.containers.0.env.[name=NCCL_ENV_PLUGIN]"]}]
