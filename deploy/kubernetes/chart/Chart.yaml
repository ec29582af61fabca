apiVersion: v2
name: nccl-env-vault
description: Admission policies that give GPU pods their NCCL settings from Vault
version: 0.4.0
kubeVersion: ">=1.34.0-0"
