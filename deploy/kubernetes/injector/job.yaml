apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  template:
    metadata:
      annotations:
        vault.hashicorp.com/agent-inject: "true"
        # Agent writes its token to /vault/secrets/token.
        vault.hashicorp.com/agent-inject-token: "true"
        # An Agent that kept running would keep the Job from ending.
        vault.hashicorp.com/agent-pre-populate-only: "true"
        # Agent writes the token with mode 0640, so it must run as the training's user.
        vault.hashicorp.com/agent-run-as-same-user: "true"
        # Agent logs in with the projected token, whose audience is vault.
        vault.hashicorp.com/agent-service-account-token-volume-name: vault-identity
        vault.hashicorp.com/auth-path: auth/kubernetes
        vault.hashicorp.com/role: nccl-injector
        vault.hashicorp.com/service: copied-from-settings.env
        # The injector mounts this secret at /vault/tls in Agent.
        vault.hashicorp.com/tls-secret: vault-ca
        vault.hashicorp.com/ca-cert: /vault/tls/ca.crt
    spec:
      containers:
        - name: train
          env:
            # Named, so that a pod that was not injected says which file it lacks.
            - {name: NCCL_ENV_VAULT_TOKEN_FILE, value: /vault/secrets/token}
