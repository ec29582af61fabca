# The init container's image, built from the Dockerfile beside this chart.
image: ""
# The names of Secrets, which each pod's own namespace must have.
imagePullSecrets: []

vault:
  address: ""
  # The PEM text of Vault's CA.
  caCert: ""
  # For a namespace with no nccl-env-vault/role. By default nccl-direct, or with the injector nccl-injector.
  role: ""

# Further settings of the plugin, as in `NCCL_ENV_VAULT_AUTH_MOUNT: kubernetes-east`.
settings: {}

initContainer:
  # Its user and group. Give `cluster` where the cluster assigns one, as OpenShift does.
  user: 1000
  # These replace the default of 250m and 128Mi. Equal requests and limits keep a pod Guaranteed.
  resources: {}

# A container asks for a GPU if the name of one of its limits matches the first and not the second.
gpuResources:
  match: ^(nvidia[.]com/|amd[.]com/|volcano[.]sh/vgpu-number$)
  except: /(ib|.*(hostdev|infiniband|mlnx|nic|rail|rdma|resib|roce|sriov))

# With this, the init container takes the token of Vault's Agent Injector, and does not log in.
injector:
  enabled: false
  # Further annotations for it, each without vault.hashicorp.com/, as in `tls-secret: vault-ca`.
  annotations: {}
