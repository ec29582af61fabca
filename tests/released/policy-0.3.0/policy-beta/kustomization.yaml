# For Kubernetes 1.34 and 1.35, with the MutatingAdmissionPolicy feature turned on.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../policy]
patches:
  - target: {kind: MutatingAdmissionPolicy.*}
    patch: |
      - {op: replace, path: /apiVersion, value: admissionregistration.k8s.io/v1beta1}
