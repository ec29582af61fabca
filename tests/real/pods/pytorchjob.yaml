# A worker of a PyTorchJob.
apiVersion: v1
kind: Pod
metadata:
  name: pytorchjob
  annotations:
    nccl-env-vault/path: secret/nccl
  labels:
    training.kubeflow.org/job-name: bert
    training.kubeflow.org/operator-name: pytorchjob-controller
    training.kubeflow.org/replica-index: "0"
    training.kubeflow.org/replica-type: worker
spec:
  restartPolicy: OnFailure
  initContainers:
    - {name: init-pytorch, image: alpine, command: [sh, -c, "until nslookup bert-master-0; do sleep 2; done"]}
  containers:
    - name: pytorch
      image: training
      command: [python3, train.py]
      env: [{name: RANK, value: "1"}, {name: WORLD_SIZE, value: "2"}]
      ports: [{name: pytorchjob-port, containerPort: 23456}]
      resources: {limits: {amd.com/gpu: 1}}
