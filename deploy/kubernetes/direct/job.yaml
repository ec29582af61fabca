apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    spec:
      containers:
        - name: train
          env:
            - {name: NCCL_ENV_VAULT_AUTH, value: kubernetes}
            - {name: NCCL_ENV_VAULT_AUTH_MOUNT, value: kubernetes}
            - {name: NCCL_ENV_VAULT_ROLE, value: nccl-direct}
            - {name: NCCL_ENV_VAULT_CREDENTIAL_FILE, value: /run/vault-identity/token}
          volumeMounts:
            - {name: vault-identity, mountPath: /run/vault-identity, readOnly: true}
