apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels:
    app.kubernetes.io/name: train
spec:
  completionMode: Indexed
  completions: 2 # The number of nodes. kustomization.yaml copies it to parallelism and NODES.
  parallelism: 2
  backoffLimit: 0 # One failed pod ends the job, so the others do not wait for it.
  template:
    metadata:
      labels:
        app.kubernetes.io/name: train
    spec:
      restartPolicy: Never
      subdomain: train
      serviceAccountName: trainer
      enableServiceLinks: false # A Service named vault would add VAULT_* variables.
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}

      initContainers:
        - name: copy-plugin
          image: nccl-env-vault
          command: [cp, -RP, /package/bin, /package/lib, /opt/nccl-env-vault]
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 100m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: plugin, mountPath: /opt/nccl-env-vault}

      containers:
        - name: train
          image: training
          command: [/opt/nccl-env-vault/bin/nccl-vault, exec, --plugin, --]
          args:
            - torchrun
            - --nnodes=$(NODES)
            - --node-rank=$(JOB_COMPLETION_INDEX)
            - --nproc-per-node=gpu
            - --master-addr=train-0.train
            - --master-port=29500
            - train.py
          envFrom:
            - configMapRef: {name: nccl-vault}
          env:
            # The pin is also the list of paths, so no layer can be left unpinned. With the slash,
            # an empty pin is a failure and not the default path.
            - {name: NCCL_ENV_VAULT_PATH, value: $(NCCL_ENV_VAULT_PINNED)/}
            # The uid tells runs of the same name apart, in records and in Vault's audit log.
            - name: KUBE_JOB_NAME
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['job-name']"}}
            - name: KUBE_JOB_UID
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['controller-uid']"}}
            - {name: NCCL_ENV_VAULT_JOB, value: $(KUBE_JOB_NAME)-$(KUBE_JOB_UID)}
            - {name: NODES, value: "2"}
          resources:
            limits: {nvidia.com/gpu: 8}
          securityContext:
            runAsUser: 1000 # The injector looks for it here, not in the pod.
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: plugin, mountPath: /opt/nccl-env-vault, readOnly: true}
            - {name: vault-ca, mountPath: /vault/tls, readOnly: true}
            - {name: shared-memory, mountPath: /dev/shm}

      volumes:
        - name: plugin
          emptyDir: {}
        - name: vault-ca
          secret: {secretName: vault-ca}
        - name: shared-memory # NCCL needs more than a container's default.
          emptyDir: {medium: Memory}
        - name: vault-identity # The API server itself does not accept a token of this audience.
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}
