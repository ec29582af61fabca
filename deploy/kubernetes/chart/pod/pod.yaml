# All that is added to a pod. The chart and the component both copy from here.
apiVersion: v1
kind: PodTemplate
metadata: {name: nccl-env-vault}
template:
  spec:
    initContainers:
      - name: nccl-vault
        command: [/package/bin/nccl-vault, stage, /.nccl-vault, --pod=/run/nccl-vault, "--node=$(NODE)",
                  --namespace-path, "$(NAMESPACE_PATH)"]
        env:
          - {name: NCCL_ENV_VAULT_AUTH, value: kubernetes}
          - {name: NCCL_ENV_VAULT_CREDENTIAL_FILE, value: /run/nccl-vault/token}
          - {name: NCCL_ENV_VAULT_REPORT, value: stderr}
          # Kubernetes expands no $(NAME) in a value that it takes from a field.
          - name: NCCL_ENV_VAULT_PATH
            valueFrom: {fieldRef: {fieldPath: "metadata.annotations['nccl-env-vault/path']"}}
          - name: NAMESPACE_PATH
            valueFrom: {fieldRef: {fieldPath: "metadata.annotations['nccl-env-vault/namespace-path']"}}
          - {name: NCCL_ENV_VAULT_JOB, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        # Equal requests and limits keep a pod Guaranteed.
        resources:
          requests: {cpu: 250m, memory: 128Mi}
          limits: {cpu: 250m, memory: 128Mi}
        securityContext:
          runAsNonRoot: true
          runAsUser: 1000
          runAsGroup: 1000
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
          - {name: nccl-vault, mountPath: /.nccl-vault}
          - {name: nccl-vault-identity, mountPath: /run/nccl-vault, readOnly: true}

    containers:
      # What each chosen container gains. This command goes before its own.
      - name: chosen
        image: unused
        command: [/.nccl-vault/bin/nccl-vault, exec, --plugin, --]
        env:
          - {name: NCCL_ENV_VAULT_STAGE, value: /.nccl-vault}
          # For a process from `kubectl exec`, which that command did not start.
          - {name: NCCL_ENV_PLUGIN, value: /.nccl-vault/lib/libnccl-env-vault.so}
        volumeMounts:
          - {name: nccl-vault, mountPath: /.nccl-vault, readOnly: true}

    volumes:
      - {name: nccl-vault, emptyDir: {medium: Memory}}
      - name: nccl-vault-identity
        projected:
          sources:
            # The API server itself does not accept a token of this audience.
            - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}
            - downwardAPI:
                items:
                  - {path: labels, fieldRef: {fieldPath: metadata.labels}}
                  - {path: annotations, fieldRef: {fieldPath: metadata.annotations}}
