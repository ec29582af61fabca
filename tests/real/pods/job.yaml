# A pod of an indexed Job, which passes the restricted level.
apiVersion: v1
kind: Pod
metadata:
  name: job
  annotations:
    nccl-env-vault/path: secret/nccl
    batch.kubernetes.io/job-completion-index: "1"
  labels:
    batch.kubernetes.io/job-completion-index: "1"
    batch.kubernetes.io/job-name: train
    controller-uid: 5c0e
    job-name: train
spec:
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 2000, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: train
      image: training
      command: [torchrun]
      args: ["--node-rank=$(JOB_COMPLETION_INDEX)", train.py]
      env:
        - name: JOB_COMPLETION_INDEX
          valueFrom:
            fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-completion-index']"}
      resources: {limits: {nvidia.com/gpu: 8, cpu: 1, memory: 1Gi}}
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
