{{/* The apiVersion of the mutating policies. With no cluster to ask, Kubernetes's version decides. */}}
{{- define "apiVersion" -}}
{{- $known := .Capabilities.APIVersions -}}
{{- $group := "admissionregistration.k8s.io" -}}
{{- if $known.Has (print $group "/v1/MutatingAdmissionPolicy") }}{{ $group }}/v1
{{- else if $known.Has (print $group "/v1beta1/MutatingAdmissionPolicy") }}{{ $group }}/v1beta1
{{- else if $known.Has "v1/Pod" }}
{{- fail "this cluster has no MutatingAdmissionPolicy; turn that feature on, or use the component" }}
{{- else if semverCompare ">=1.36.0-0" .Capabilities.KubeVersion.Version }}{{ $group }}/v1
{{- else }}{{ $group }}/v1beta1
{{- end }}
{{- end }}

{{/* Any data as CEL. A policy with a paramKind would fail after a reinstall, until the API server restarts. */}}
{{- define "cel" -}}
dyn(
{{- if kindIs "map" . -}}
{ {{- range $key, $value := . }}{{ toJson $key }}: {{ include "cel" $value }}, {{ end -}} }
{{- else if kindIs "slice" . -}}
[ {{- range . }}{{ include "cel" . }}, {{ end -}} ]
{{- else }}{{ toJson . }}
{{- end -}}
)
{{- end }}

{{/* The kinds that run as one job, and so keep their version. */}}
{{- define "jobKinds" }}['Job', 'JobSet', 'PyTorchJob', 'MPIJob', 'RayCluster']{{ end }}

{{- define "jobRules" -}}
{{- range $group, $resources := dict "batch" "jobs" "jobset.x-k8s.io" "jobsets" "kubeflow.org" "pytorchjobs, mpijobs" "ray.io" "rayclusters" }}
- {apiGroups: [{{ $group }}], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [{{ $resources }}]}
{{- end }}
{{- end }}

{{/* CEL: whether the object belongs to such a job. */}}
{{- define "isOfJob" -}}
object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind in {{ include "jobKinds" . }})
{{- end }}

{{/* CEL: the pod templates of the workload with this spec, each with its place. */}}
{{- define "templates" -}}
(({{ . }}.?template.hasValue() ? [{'at': dyn('/spec/template'), 'is': dyn({{ . }}.template)}] : []) +
({{ . }}.?jobTemplate.?spec.?template.hasValue() ?
  [{'at': dyn('/spec/jobTemplate/spec/template'), 'is': dyn({{ . }}.jobTemplate.spec.template)}] : []) +
({{ . }}.?headGroupSpec.?template.hasValue() ?
  [{'at': dyn('/spec/headGroupSpec/template'), 'is': dyn({{ . }}.headGroupSpec.template)}] : []) +
{{- range list "leaderTemplate" "workerTemplate" }}
({{ $ }}.?leaderWorkerTemplate.?{{ . }}.hasValue() ?
  [{'at': dyn('/spec/leaderWorkerTemplate/{{ . }}'), 'is': dyn({{ $ }}.leaderWorkerTemplate.{{ . }})}] : []) +
{{- end }}
{{- range list "pytorchReplicaSpecs" "mpiReplicaSpecs" }}
{{ $ }}.?{{ . }}.orValue({}).map(role,
  {'at': dyn('/spec/{{ . }}/' + string(role) + '/template'), 'is': dyn({{ $ }}.{{ . }}[role].template)}) +
{{- end }}
{{ . }}.?workerGroupSpecs.orValue([]).transformList(at, one,
  {'at': dyn('/spec/workerGroupSpecs/' + string(at) + '/template'), 'is': dyn(one.template)}) +
{{ . }}.?replicatedJobs.orValue([]).transformList(at, one,
  {'at': dyn('/spec/replicatedJobs/' + string(at) + '/template/spec/template'), 'is': dyn(one.template.spec.template)}))
{{- end }}

{{/* CEL: whether the container c.is asks for a GPU. */}}
{{- define "asksForGpu" -}}
c.is.?resources.?limits.orValue({}).exists(name, count, string(count) != '0' &&
  name.matches({{ toJson .Values.gpuResources.match }}) && !name.matches({{ toJson .Values.gpuResources.except }}))
{{- end }}

{{/* What the policies on pods know of one. */}}
{{- define "podVariables" -}}
- {name: notes, expression: "object.metadata.?annotations.orValue({})"}
- {name: hasAsked, expression: "'nccl-env-vault/path' in variables.notes"}
# A job's pod with no stamp is older than its namespace's annotation.
- name: namespacePath
  expression: >-
    string(variables.notes[?'nccl-env-vault/namespace-path'].orValue({{ include "isOfJob" . }} ? '' :
      namespaceObject.metadata.?annotations[?'nccl-env-vault/path'].orValue(''))).trim()
- name: isCovered
  expression: >-
    variables.hasAsked ? variables.notes['nccl-env-vault/path'] != 'none' : !(variables.namespacePath in ['', 'none'])
- name: isOfMpiJob
  expression: "object.metadata.?labels[?'training.kubeflow.org/operator-name'].orValue('') == 'mpi-operator'"
- {name: inits, expression: "object.spec.?initContainers.orValue([])"}
- {name: hasOurs, expression: "variables.inits.exists(one, one.name == 'nccl-vault')"}
# Where our init container stands or will stand. Before a mesh's proxy it would have no network.
- name: place
  expression: >-
    (variables.hasOurs ? variables.inits.transformList(at, one, one.name == 'nccl-vault', at) :
      [0] + variables.inits.transformList(at, one,
        one.name.endsWith('-proxy') && one.?restartPolicy.hasValue(), at + 1)).max()
- name: all
  expression: >-
    variables.inits.transformList(at, one, at >= variables.place && one.name != 'nccl-vault',
      {'at': dyn('/spec/initContainers/' + string(at)), 'is': dyn(one)}) +
    object.spec.containers.transformList(at, one, {'at': dyn('/spec/containers/' + string(at)), 'is': dyn(one)})
- name: listed
  expression: >-
    variables.notes[?'nccl-env-vault/containers'].orValue('').split(',').map(name, name.trim()).filter(name, name != '')
- name: users
  expression: >-
    variables.all.filter(c, size(variables.listed) > 0 ? c.is.name in variables.listed :
      {{- include "asksForGpu" . | nindent 6 }})
# A pod that has not asked stays as it is if our parts could not run in it, or could reach only some of its ranks.
- name: isUnfit
  expression: >-
    !variables.hasAsked && (variables.isOfMpiJob || 'kubernetes.io/config.mirror' in variables.notes ||
      object.spec.?os.?name.orValue('') == 'windows' || object.spec.containers.exists(one, one.name == 'nccl-vault'))
- name: chosen
  expression: >-
    !variables.isCovered || variables.isUnfit ? [] : variables.users.filter(c, !c.is.?env.orValue([]).exists(one,
      one.name == 'NCCL_ENV_PLUGIN' && one.?value.orValue('').lowerAscii() == 'none' ||
      one.name == 'NCCL_ENV_VAULT_PATH' && !variables.hasAsked))
{{- end }}

{{- define "newPods" -}}
resourceRules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
{{- end }}
