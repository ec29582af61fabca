{{- /* Only a pod that has an annotation of ours can be refused, and never for a fault in these policies. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nccl-env-vault-refusals}
spec:
  failurePolicy: Ignore
  matchConstraints: {{- include "newPods" . | nindent 4 }}
  matchConditions:
    - name: annotated
      expression: >-
        object.metadata.?annotations[?'nccl-env-vault/path'].orValue('') != 'none' &&
        object.metadata.?annotations.orValue({}).exists(key,
          key.startsWith('nccl-env-vault/') && key != 'nccl-env-vault/namespace-path')
  variables: {{- include "podVariables" . | nindent 4 }}
  validations:
    - expression: >-
        variables.notes.all(key, !key.startsWith('nccl-env-vault/') ||
          key.matches('^nccl-env-vault/(path|containers|each-rank|namespace-path)$'))
      message: a pod's annotations are nccl-env-vault/path, /containers and /each-rank; check their spelling
    - expression: variables.isCovered
      message: the pod needs the annotation nccl-env-vault/path, since its namespace does not cover it
    - expression: variables.listed.all(name, variables.all.exists(c, c.is.name == name))
      message: >-
        nccl-env-vault/containers names a container that the pod lacks, or one that runs before
        nccl-vault; give names with commas between them
    - expression: size(variables.users) > 0 || !object.spec.?resourceClaims[?0].hasValue()
      message: >-
        admission cannot tell which resource claim is for a GPU; list the containers that use NCCL in
        the annotation nccl-env-vault/containers
    - expression: >-
        size(variables.chosen) == 0 || !variables.isOfMpiJob || 'nccl-env-vault/each-rank' in variables.notes ||
        object.metadata.labels[?'training.kubeflow.org/job-role'].orValue('') != 'worker'
      message: >-
        sshd starts ranks without the container's variables; put `/.nccl-vault/bin/nccl-vault exec
        --plugin --` before each rank in mpirun's line, and give the pod the annotations
        nccl-env-vault/path and nccl-env-vault/each-rank: "true"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nccl-env-vault-warnings}
spec:
  failurePolicy: Ignore
  matchConstraints: {{- include "newPods" . | nindent 4 }}
  variables: {{- include "podVariables" . | nindent 4 }}
  validations:
    - expression: "!variables.hasAsked || !variables.isCovered || size(variables.users) > 0"
      message: the pod gets no NCCL settings, since no container asks for a GPU; list them in nccl-env-vault/containers
    - expression: "!variables.isCovered || size(variables.users) > 0 || !object.spec.?resourceClaims[?0].hasValue()"
      message: the pod gets no NCCL settings, since it has a resource claim; list its containers in nccl-env-vault/containers
    - expression: >-
        !variables.isCovered || 'nccl-env-vault/each-rank' in variables.notes || variables.users.all(c,
          !variables.isOfMpiJob && !(c.is.?command.orValue([]) + c.is.?args.orValue([]))
            .exists(word, word.matches('\\bsshd\\b|\\bssh (re)?start\\b')))
      message: ranks that sshd starts get no NCCL settings without a launcher before each; see docs/pods.md
    - expression: >-
        variables.chosen.all(c, size(c.is.?command.orValue([])) > 0 || !c.is.?env.orValue([]).exists(one,
          one.name == 'NCCL_ENV_PLUGIN' && !one.?value.orValue('').endsWith('-env-vault.so')))
      message: a container with no command gets no NCCL settings if it names another plugin; move that to NCCL_ENV_VAULT_NEXT
    - expression: size(variables.chosen) == 0 || variables.hasOurs
      message: the pod gets no NCCL settings, since the policy nccl-env-vault-pods did not add its init container
---
{{- /* Only a pod's controller sees the warnings above. A person sees these. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: nccl-env-vault-workloads}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules: {{- include "jobRules" . | indent 6 }}
      {{- range $group, $resources := dict "apps" "deployments, statefulsets, daemonsets" "batch" "cronjobs" "leaderworkerset.x-k8s.io" "leaderworkersets" }}
      - {apiGroups: [{{ $group }}], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [{{ $resources }}]}
      {{- end }}
  variables:
    - name: annotated
      expression: >-
        {{- include "templates" "dyn(object.spec)" | nindent 8 }}
          .map(t, t.is).filter(t, t.?metadata.?annotations[?'nccl-env-vault/path'].hasValue())
  validations:
    - expression: "!object.metadata.?annotations[?'nccl-env-vault/path'].hasValue() || size(variables.annotated) > 0"
      message: nccl-env-vault/path does nothing on a workload's own metadata; move it to the pod template's
    - expression: >-
        size(variables.annotated) == 0 || variables.annotated.exists(t,
          t.metadata.annotations['nccl-env-vault/path'] == 'none' || 'nccl-env-vault/containers' in t.metadata.annotations ||
          t.spec.containers.map(one, {'is': one}).exists(c, {{- include "asksForGpu" . | nindent 12 }}))
      message: its pods get no NCCL settings, since no container asks for a GPU; list them in nccl-env-vault/containers
{{- range $name, $action := dict "refusals" "Deny" "warnings" "Warn" "workloads" "Warn" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: nccl-env-vault-{{ $name }}}
spec: {policyName: nccl-env-vault-{{ $name }}, validationActions: [{{ $action }}]}
{{- end }}
