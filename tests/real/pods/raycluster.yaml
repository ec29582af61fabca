# A worker of a RayCluster.
apiVersion: v1
kind: Pod
metadata:
  name: raycluster
  annotations:
    nccl-env-vault/path: secret/nccl
  labels:
    ray.io/cluster: serve
    ray.io/group: gpus
    ray.io/is-ray-node: "yes"
    ray.io/node-type: worker
spec:
  initContainers:
    - {name: wait-gcs-ready, image: ray, command: [/bin/bash, -c, --], args: [ray health-check]}
  containers:
    - name: ray-worker
      image: ray
      command: [/bin/bash, -c, --]
      args: ["ulimit -n 65536; ray start --block --num-gpus=1"]
      livenessProbe: {exec: {command: [ray, status]}}
      resources: {limits: {nvidia.com/gpu: 1}}
