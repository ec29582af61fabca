# The first policy adds the parts of ../settings to a pod that has the annotation. It never refuses,
# so no fault in the settings can block another pod. The second needs no settings, and refuses an
# annotated pod that would run without its values.
apiVersion: v1
kind: List
items:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: nccl-env-vault}
    spec:
      paramKind: {apiVersion: v1, kind: PodTemplate}
      failurePolicy: Ignore
      reinvocationPolicy: IfNeeded
      matchConstraints: &new-pods
        resourceRules:
          - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
      matchConditions:
        - name: annotated
          expression: "'nccl-env-vault/path' in object.metadata.?annotations.orValue({})"
      variables:
        - &all
          name: all
          expression: >-
            object.spec.?initContainers.orValue([]).transformList(at, one,
              {'at': dyn('/spec/initContainers/' + string(at)), 'is': dyn(one)}) +
            object.spec.containers.transformList(at, one,
              {'at': dyn('/spec/containers/' + string(at)), 'is': dyn(one)})
        - &listed
          name: listed
          expression: >-
            object.metadata.annotations[?'nccl-env-vault/containers'].orValue('')
              .split(',').map(name, name.trim()).filter(name, name != '')
        - &chosen
          name: chosen
          expression: >-
            variables.all.filter(c, size(variables.listed) > 0 ? c.is.name in variables.listed :
              c.is.?resources.?limits.orValue({}).exists(name, count, string(count) != '0' &&
                name.matches('^(nvidia[.]com/(gpu|mig-)|amd[.]com/(gpu|[sdtqc]px_))')))
        - {name: parts, expression: params.template.spec}
        - {name: gains, expression: "params.template.spec.containers[0]"}
      mutations:
        # Each part is added only if the pod lacks it.
        - patchType: JSONPatch
          jsonPatch:
            expression: >-
              size(variables.chosen) == 0 ? [] :
              variables.chosen.filter(c, size(c.is.?command.orValue([])) > 0 &&
                                         c.is.command[0] != variables.gains.command[0])
                .map(c, JSONPatch{op: 'add', path: c.at + '/command',
                                  value: variables.gains.command + c.is.command}) +
              variables.chosen.map(c, JSONPatch{op: 'add', path: c.at + '/env',
                value: c.is.?env.orValue([]) + variables.gains.env.filter(new,
                  !c.is.?env.orValue([]).exists(old, old.name == new.name))}) +
              variables.chosen.map(c, JSONPatch{op: 'add', path: c.at + '/volumeMounts',
                value: c.is.?volumeMounts.orValue([]) + variables.gains.volumeMounts.filter(new,
                  !c.is.?volumeMounts.orValue([]).exists(old, old.name == new.name))}) +
              [JSONPatch{op: 'add', path: '/spec/volumes',
                value: object.spec.?volumes.orValue([]) + variables.parts.volumes.filter(new,
                  !object.spec.?volumes.orValue([]).exists(old, old.name == new.name))}] +
              variables.parts.initContainers
                .filter(new, !variables.all.exists(old, old.is.name == new.name))
                .map(new, size(object.spec.?initContainers.orValue([])) > 0 ?
                  JSONPatch{op: 'add', path: '/spec/initContainers/0', value: new} :
                  JSONPatch{op: 'add', path: '/spec/initContainers', value: [new]})

  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: nccl-env-vault}
    spec:
      policyName: nccl-env-vault
      paramRef: {name: nccl-env-vault, namespace: kube-system, parameterNotFoundAction: Allow}

  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: nccl-env-vault}
    spec:
      failurePolicy: Fail
      matchConstraints: *new-pods
      matchConditions:
        - name: annotated
          expression: >-
            object.metadata.?annotations.orValue({}).exists(key, key.startsWith('nccl-env-vault/'))
      variables:
        - *all
        - *listed
        - *chosen
        - name: unknown
          expression: variables.listed.filter(name, !variables.all.exists(c, c.is.name == name))
        - name: commandless
          expression: variables.chosen.filter(c, size(c.is.?command.orValue([])) == 0)
        - name: isMpiWorker
          expression: >-
            object.metadata.?labels[?'training.kubeflow.org/operator-name'].orValue('') == 'mpi-operator' &&
            object.metadata.?labels[?'training.kubeflow.org/job-role'].orValue('') == 'worker'
      validations:
        - expression: >-
            'nccl-env-vault/path' in object.metadata.annotations &&
            object.metadata.annotations.all(key, !key.startsWith('nccl-env-vault/') ||
              key.matches('^nccl-env-vault/(path|containers|each-rank)$'))
          message: >-
            the annotations are nccl-env-vault/path, which is needed, nccl-env-vault/containers and
            nccl-env-vault/each-rank; check their spelling
        - expression: size(variables.unknown) == 0
          message: >-
            nccl-env-vault/containers names a container that the pod lacks; give names with commas
            between them
        - expression: size(variables.chosen) > 0 || size(object.spec.?resourceClaims.orValue([])) == 0
          message: >-
            admission cannot tell which resource claim is for a GPU; list the containers that use
            NCCL in the annotation nccl-env-vault/containers
        - expression: size(variables.commandless) == 0
          messageExpression: >-
            'the container ' + string(variables.commandless[0].is.name) + ' has no command, and ' +
            'admission cannot see its image; add `command` with the ENTRYPOINT and CMD of the image'
        - expression: >-
            object.metadata.annotations[?'nccl-env-vault/each-rank'].orValue('') == 'true' ||
            variables.chosen.all(c, !variables.isMpiWorker &&
              !(c.is.?command.orValue([]) + c.is.?args.orValue([]))
                .exists(word, word.matches('\\bsshd\\b|\\bssh (re)?start\\b')))
          message: >-
            sshd starts ranks without the container's variables; put `/.nccl-vault/bin/nccl-vault exec
            --plugin --` before each rank in mpirun's line, and then add the annotation
            nccl-env-vault/each-rank: "true"
        - expression: >-
            size(variables.chosen) == 0 || variables.all.exists(c, c.is.name == 'nccl-vault') &&
            variables.chosen.all(c, c.is.?command[?0].orValue('').endsWith('/nccl-vault'))
          message: >-
            the pod did not get its init container; an administrator must mend the PodTemplate
            nccl-env-vault in kube-system

  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: nccl-env-vault}
    spec:
      policyName: nccl-env-vault
      validationActions: [Deny]
