# Prometheus rules for the metrics.prom of a mirror.
groups:
  - name: nccl-env-vault
    rules:
      - alert: NcclVaultMirrorStale
        expr: >-
          time() - nccl_vault_mirror_last_success_timestamp_seconds > 3600
          or absent(nccl_vault_mirror_last_success_timestamp_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The mirror of the NCCL settings has had no successful sync for an hour.
          description: Jobs still run on its last version. See journalctl -u nccl-vault-sync.
      - alert: NcclVaultVersionRefused
        expr: nccl_vault_mirror_refused_version > 0
        labels:
          severity: warning
        annotations:
          summary: The mirror refuses version {{ $value }} of {{ $labels.path }}.
          description: Jobs still run on the last good version. See journalctl -u nccl-vault-sync.
