# Stands in for the webhook of Vault's Agent Injector, which no package has. It adds real Agent to
# a Job as hashicorp/vault-k8s adds it to a pod, for the annotations that the chart gives.

def annotation($name):
  .metadata.annotations["vault.hashicorp.com/\($name)"] // error("no annotation \($name)");

def agent_config: {
  exit_after_auth: (annotation("agent-pre-populate-only") == "true"),
  vault: {address: annotation("service"), ca_cert: annotation("ca-cert")},
  auto_auth: {
    method: {
      type: "kubernetes",
      mount_path: "auth/kubernetes",
      config: {role: annotation("role"), token_path: "/identity/token"}
    },
    sink: [{type: "file", config: {path: "/vault/secrets/token"}}]
  }
};

def secrets_mount: {name: "vault-secrets", mountPath: "/vault/secrets"};

def agent: {
  name: "vault-agent-init",
  image: "vault:test",
  command: ["/bin/sh", "-ec", "echo \"$CONFIG\" >~/agent.json; vault agent -config ~/agent.json"],
  env: [{name: "CONFIG", value: (agent_config | tojson)}],
  securityContext: {
    runAsUser: 100,
    runAsGroup: 1000,
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: {drop: ["ALL"]}
  },
  volumeMounts: [
    secrets_mount,
    {name: "agent-home", mountPath: "/home/vault"},
    {name: "agent-tls", mountPath: "/vault/tls"},
    {name: annotation("agent-service-account-token-volume-name"), mountPath: "/identity"}
  ]
};

def inject:
  (.spec.containers, .spec.initContainers)[].volumeMounts += [secrets_mount] |
  .spec.initContainers = if annotation("agent-init-first") == "true"
    then [agent] + .spec.initContainers else .spec.initContainers + [agent] end |
  .spec.volumes += [
    {name: ("vault-secrets", "agent-home"), emptyDir: {medium: "Memory"}},
    {name: "agent-tls", secret: {secretName: annotation("tls-secret")}}
  ];

.spec.template |= inject
