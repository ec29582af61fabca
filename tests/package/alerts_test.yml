# For `promtool test rules`. Its clock starts at 0. Each state that fires an alert has a test.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: One secret was last synced at 30 minutes, one never, and one by a clock a day ahead.
    interval: 1m
    input_series:
      - series: nccl_vault_mirror_last_success_timestamp_seconds{path="secret/nccl"}
        values: 0+60x30 1800x90
      - series: nccl_vault_mirror_last_success_timestamp_seconds{path="secret/never"}
        values: 0x120
      - series: nccl_vault_mirror_last_success_timestamp_seconds{path="secret/ahead"}
        values: 86400x120
    alert_rule_test:
      - eval_time: 89m
        alertname: NcclVaultMirrorStale
        exp_alerts:
          - &never
            exp_labels: {path: secret/never, severity: warning}
            exp_annotations:
              summary: The mirror's metrics show no successful sync of secret/never in the last hour.
              description: &unmatched The mirror may not match Vault. See journalctl -u nccl-vault-sync, and check the exporter.
          - &ahead
            exp_labels: {path: secret/ahead, severity: warning}
            exp_annotations:
              summary: The mirror's metrics show no successful sync of secret/ahead in the last hour.
              description: *unmatched
      - eval_time: 100m
        alertname: NcclVaultMirrorStale
        exp_alerts:
          - *never
          - *ahead
          - exp_labels: {path: secret/nccl, severity: warning}
            exp_annotations:
              summary: The mirror's metrics show no successful sync of secret/nccl in the last hour.
              description: *unmatched
  - name: The mirror or its exporter is gone, and the metrics with it.
    interval: 1m
    alert_rule_test:
      - eval_time: 10m
        alertname: NcclVaultMirrorStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The mirror's metrics show no successful sync of any secret in the last hour.
              description: *unmatched
  - name: Version 8 is unfit or the last to be deleted, until a good one is written.
    interval: 1m
    input_series:
      - series: nccl_vault_mirror_refused_version{path="secret/nccl"}
        values: 0x30 8x10 0x10
    alert_rule_test:
      - {eval_time: 30m, alertname: NcclVaultVersionRefused, exp_alerts: []}
      - eval_time: 32m
        alertname: NcclVaultVersionRefused
        exp_alerts:
          - exp_labels: {path: secret/nccl, severity: warning}
            exp_annotations:
              summary: When sync last read secret/nccl, it refused version 8.
              description: That version did not fit the mirror, or was deleted with no other left. See journalctl -u nccl-vault-sync.
      - {eval_time: 43m, alertname: NcclVaultVersionRefused, exp_alerts: []}
  - name: Copies or the index are damaged, and then repaired.
    interval: 1m
    input_series:
      - series: nccl_vault_mirror_damaged_files
        values: 0x10 2x10 0x10
    alert_rule_test:
      - {eval_time: 10m, alertname: NcclVaultMirrorDamaged, exp_alerts: []}
      - eval_time: 12m
        alertname: NcclVaultMirrorDamaged
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The last sync could not use 2 of the mirror's files.
              description: A job that needs such a file may fail to read the mirror. See journalctl -u nccl-vault-sync.
      - {eval_time: 23m, alertname: NcclVaultMirrorDamaged, exp_alerts: []}
