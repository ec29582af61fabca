apiVersion: batch/v1
kind: Job
metadata:
  name: train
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
          # NCCL skips a plugin that cannot load, without a word; only a check in this image tells.
          command:
            - /bin/sh
            - -ec
            - |
              if [ "$NCCL_ENV_PLUGIN" != none ]; then
                : "${NCCL_ENV_VAULT_PINNED:?set it to the output of nccl-vault pin}"
                /opt/nccl-env-vault/bin/nccl-vault check
              fi
              exec "$@"
            - preflight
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
            # The pin is also the list of paths, so no layer can be left unpinned.
            - {name: NCCL_ENV_VAULT_PATH, value: $(NCCL_ENV_VAULT_PINNED)}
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
            - {name: cache, mountPath: /run/nccl-vault}
            - {name: shared-memory, mountPath: /dev/shm}

      volumes:
        - name: plugin
          emptyDir: {}
        - name: vault-ca
          secret: {secretName: vault-ca}
        - name: cache
          emptyDir: {medium: Memory, sizeLimit: 32Mi}
        - name: shared-memory # NCCL needs more than a container's default.
          emptyDir: {medium: Memory}
        - name: vault-identity # The API server itself does not accept a token of this audience.
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: vault, expirationSeconds: 600}
