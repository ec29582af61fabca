{{- /* Adds the parts of pod/pod.yaml, with the chart's values, to each pod that gets the settings. */}}
{{- $parts := (.Files.Get "pod/pod.yaml" | fromYaml).template.spec }}
{{- $init := first $parts.initContainers }}
{{- $gains := first $parts.containers }}
{{- $injector := .Values.injector }}

{{- $_ := set $init "image" .Values.image }}
{{- with .Values.initContainer.resources }}{{ $_ = set $init "resources" . }}{{ end }}
{{- $user := .Values.initContainer.user | default "cluster" }}
{{- range list "runAsUser" "runAsGroup" }}
{{- $_ = eq (toString $user) "cluster" | ternary (omit $init.securityContext .) (set $init.securityContext . $user) | set $init "securityContext" }}
{{- end }}

{{- $settings := dict "VAULT_ADDR" .Values.vault.address }}
{{- with .Values.vault.caCert }}{{ $_ = set $settings "VAULT_CACERT_BYTES" . }}{{ end }}
{{- $notes := dict }}
{{- if $injector.enabled }}
{{- $_ = merge $settings (dict "NCCL_ENV_VAULT_AUTH" "token" "NCCL_ENV_VAULT_TOKEN_FILE" "/vault/secrets/token") }}
{{- /* A sidecar would keep a Job from ending. */}}
{{- $given := dict "agent-inject" true "agent-inject-token" true "agent-init-first" true "agent-pre-populate-only" true "agent-service-account-token-volume-name" "nccl-vault-identity" "service" .Values.vault.address }}
{{- range $name, $value := mergeOverwrite $given $injector.annotations }}
{{- $_ = set $notes (print "vault.hashicorp.com/" $name) (toString $value) }}
{{- end }}
{{- end }}
{{- $settings = mergeOverwrite $settings .Values.settings }}
{{- $env := list }}
{{- range $init.env }}{{ if not (hasKey $settings .name) }}{{ $env = append $env . }}{{ end }}{{ end }}
{{- range $name, $value := $settings }}
{{- $env = append $env (dict "name" $name "value" (kindIs "string" $value | ternary $value (toJson $value) | replace "$" "$$")) }}
{{- end }}
{{- $_ = set $init "env" $env }}

{{- /* As with a conf file, a pod that has not asked keeps its own values, and runs with any library. */}}
{{- $gentle := list (dict "name" "NCCL_VAULT_STRICT" "value" "0") }}
{{- if not (hasKey $settings "NCCL_ENV_VAULT_PRECEDENCE") }}
{{- $gentle = append $gentle (dict "name" "NCCL_ENV_VAULT_PRECEDENCE" "value" "env") }}
{{- end }}
apiVersion: {{ include "apiVersion" . }}
kind: MutatingAdmissionPolicy
metadata: {name: nccl-env-vault-pods}
spec:
  failurePolicy: Ignore
  reinvocationPolicy: IfNeeded
  matchConstraints: {{- include "newPods" . | nindent 4 }}
  variables: {{- include "podVariables" . | nindent 4 }}
    - {name: init, expression: {{ include "cel" $init | quote }}}
    - {name: gains, expression: {{ include "cel" $gains | quote }}}
    - {name: volumes, expression: {{ include "cel" $parts.volumes | quote }}}
    - {name: gentle, expression: {{ print "variables.hasAsked ? dyn([]) : " (include "cel" $gentle) | quote }}}
    - name: launcher
      expression: "dyn(variables.hasAsked ? [] : ['/.nccl-vault/lib/nccl-vault-try']) + variables.gains.command"
    - name: role
      expression: >-
        string(namespaceObject.metadata.?annotations[?'nccl-env-vault/role'].orValue(
          {{ .Values.vault.role | default (ternary "nccl-injector" "nccl-direct" $injector.enabled) | toJson }}))
    - name: newNotes
      expression: >-
        {
          {{- range $name, $value := $notes }}{{ toJson $name }}: {{ toJson $value }}, {{ end }}
          {{- if $injector.enabled }}'vault.hashicorp.com/role': variables.role, {{ end -}}
          'nccl-env-vault/namespace-path': variables.namespacePath}
  mutations:
    # Each part is added only if the pod lacks it.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          size(variables.chosen) == 0 ? [] :
          variables.chosen.filter(c, size(c.is.?command.orValue([])) > 0 && !c.is.command[0].startsWith('/.nccl-vault/'))
            .map(c, JSONPatch{op: 'add', path: c.at + '/command', value: variables.launcher + c.is.command}) +
          variables.chosen.map(c, JSONPatch{op: 'add', path: c.at + '/env',
            value: c.is.?env.orValue([]) + (variables.gains.env + variables.gentle).filter(new,
              !c.is.?env.orValue([]).exists(old, old.name == new.name))}) +
          variables.chosen.map(c, JSONPatch{op: 'add', path: c.at + '/volumeMounts',
            value: c.is.?volumeMounts.orValue([]) + variables.gains.volumeMounts.filter(new,
              !c.is.?volumeMounts.orValue([]).exists(old, old.name == new.name))}) +
          (variables.hasOurs ? [] :
            [JSONPatch{op: 'add', path: '/metadata/annotations', value: variables.notes},
             JSONPatch{op: 'add', path: '/spec/volumes',
               value: object.spec.?volumes.orValue([]) + variables.volumes.filter(new,
                 !object.spec.?volumes.orValue([]).exists(old, old.name == new.name))},
             JSONPatch{op: 'add', path: '/spec/imagePullSecrets',
               value: object.spec.?imagePullSecrets.orValue([]) + {{ toJson .Values.imagePullSecrets }}
                 .filter(new, !object.spec.?imagePullSecrets.orValue([]).exists(old, old.name == new))
                 .map(new, {'name': new})},
             JSONPatch{op: 'add', path: '/spec/initContainers', value: variables.inits},
             JSONPatch{op: 'add', path: '/spec/initContainers/' + string(variables.place), value: variables.init},
             JSONPatch{op: 'add', path: '/spec/initContainers/' + string(variables.place) + '/env/-',
               value: {'name': 'NCCL_ENV_VAULT_ROLE', 'value': variables.role.replace('$', '$$')}}] +
            variables.newNotes.filter(key, variables.newNotes[key] != '' && !(key in variables.notes)).map(key,
              JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.newNotes[key]}))
---
apiVersion: {{ include "apiVersion" . }}
kind: MutatingAdmissionPolicyBinding
metadata: {name: nccl-env-vault-pods}
spec: {policyName: nccl-env-vault-pods}
