apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  # Nothing renews the token. Raise this together with `configure --job-ttl`.
  activeDeadlineSeconds: 86400
  template:
    metadata:
      annotations:
        vault.hashicorp.com/agent-inject: "true"
        vault.hashicorp.com/agent-inject-token: "true"
        # An Agent that kept running would keep the Job from ending.
        vault.hashicorp.com/agent-pre-populate-only: "true"
        # Agent writes the token with mode 0640.
        vault.hashicorp.com/agent-run-as-same-user: "true"
        vault.hashicorp.com/agent-service-account-token-volume-name: vault-identity
        vault.hashicorp.com/auth-path: auth/kubernetes
        vault.hashicorp.com/role: nccl-injector
        vault.hashicorp.com/service: copied-from-settings.env
        vault.hashicorp.com/tls-secret: vault-ca
        vault.hashicorp.com/ca-cert: /vault/tls/ca.crt
    spec:
      containers:
        - name: train
          env:
            # Named, so that a pod that was not injected says which file it lacks.
            - {name: NCCL_ENV_VAULT_TOKEN_FILE, value: /vault/secrets/token}
