# Prometheus rules for the metrics.prom of a mirror.
groups:
  - name: nccl-env-vault
    rules:
      - alert: NcclVaultMirrorStale
        # A clock that was ahead leaves a time in the future.
        expr: >-
          abs(time() - nccl_vault_mirror_last_success_timestamp_seconds) > 3600
          or absent(nccl_vault_mirror_last_success_timestamp_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The mirror's metrics show no successful sync of {{ or $labels.path "any secret" }} in the last hour.
          description: The mirror may not match Vault. See journalctl -u nccl-vault-sync, and check the exporter.
      - alert: NcclVaultVersionRefused
        expr: nccl_vault_mirror_refused_version > 0
        labels:
          severity: warning
        annotations:
          summary: When sync last read {{ $labels.path }}, it refused version {{ $value }}.
          description: That version did not fit the mirror, or was deleted with no other left. See journalctl -u nccl-vault-sync.
      - alert: NcclVaultMirrorDamaged
        expr: nccl_vault_mirror_damaged_files > 0
        labels:
          severity: critical
        annotations:
          summary: The last sync could not use {{ $value }} of the mirror's files.
          description: A job that needs such a file may fail to read the mirror. See journalctl -u nccl-vault-sync.
