# A pod of a JobSet, with a sidecar.
apiVersion: v1
kind: Pod
metadata:
  name: jobset
  annotations:
    nccl-env-vault/path: secret/nccl
    jobset.sigs.k8s.io/jobset-name: sweep
  labels:
    batch.kubernetes.io/job-completion-index: "0"
    controller-uid: 77aa
    job-name: sweep-workers-0
    jobset.sigs.k8s.io/jobset-name: sweep
    jobset.sigs.k8s.io/jobset-uid: 9f1b
    jobset.sigs.k8s.io/replicatedjob-name: workers
spec:
  restartPolicy: OnFailure
  initContainers:
    - {name: network, image: daemon, restartPolicy: Always}
  containers:
    - {name: logs, image: shipper}
    - name: train
      image: training
      command: [bash, -c, "torchrun train.py"]
      resources: {limits: {nvidia.com/mig-3g.40gb: 1}}
      volumeMounts: [{name: shm, mountPath: /dev/shm}]
  volumes: [{name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]
