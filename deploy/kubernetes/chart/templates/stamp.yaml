{{- /*
Stamps the namespace's path on the pod templates of a new job, so that its later pods get the same.
A job's child keeps what it was given. An update that drops the stamp, as applying a list does, gets it back.
*/}}
apiVersion: {{ include "apiVersion" . }}
kind: MutatingAdmissionPolicy
metadata: {name: nccl-env-vault-stamp}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  matchConstraints:
    resourceRules: {{- include "jobRules" . | indent 6 }}
  variables:
    - name: stamps
      expression: >-
        (request.operation == 'UPDATE' ?
          {{- include "templates" "dyn(oldObject.spec)" | nindent 10 }}
            .map(t, t.is.?metadata.?annotations[?'nccl-env-vault/namespace-path'].orValue('')) :
          {{ include "isOfJob" . }} ? [] :
          [dyn(namespaceObject.metadata.?annotations[?'nccl-env-vault/path'].orValue(''))]).filter(path, path != '')
    - name: unstamped
      expression: >-
        size(variables.stamps) == 0 ? [] :
        {{- include "templates" "dyn(object.spec)" | nindent 8 }}
          .filter(t, !t.is.?metadata.?annotations[?'nccl-env-vault/namespace-path'].hasValue())
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.unstamped.filter(t, !t.is.?metadata.hasValue())
            .map(t, JSONPatch{op: 'add', path: t.at + '/metadata', value: {}}) +
          variables.unstamped.map(t, JSONPatch{op: 'add', path: t.at + '/metadata/annotations',
            value: t.is.?metadata.?annotations.orValue({})}) +
          variables.unstamped.map(t, JSONPatch{op: 'add',
            path: t.at + '/metadata/annotations/nccl-env-vault~1namespace-path', value: variables.stamps[0]})
---
apiVersion: {{ include "apiVersion" . }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: nccl-env-vault-stamp}
spec: {policyName: nccl-env-vault-stamp}
