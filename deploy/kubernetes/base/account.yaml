# The pods' identity in Vault. It needs no rights in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainer
automountServiceAccountToken: false
