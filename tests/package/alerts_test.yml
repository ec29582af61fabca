# For `promtool test rules`. Its clock starts at 0.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: The last success is at 30 minutes, and version 8 is refused from then on.
    interval: 1m
    input_series:
      - series: nccl_vault_mirror_last_success_timestamp_seconds{path="secret/nccl"}
        values: 0+60x30 1800x90
      - series: nccl_vault_mirror_refused_version{path="secret/nccl"}
        values: 0x30 8x90
    alert_rule_test:
      - {eval_time: 30m, alertname: NcclVaultVersionRefused, exp_alerts: []}
      - eval_time: 32m
        alertname: NcclVaultVersionRefused
        exp_alerts:
          - exp_labels: {path: secret/nccl, severity: warning}
            exp_annotations:
              summary: The mirror refuses version 8 of secret/nccl.
              description: Jobs still run on the last good version. See journalctl -u nccl-vault-sync.
      - {eval_time: 89m, alertname: NcclVaultMirrorStale, exp_alerts: []}
      - eval_time: 100m
        alertname: NcclVaultMirrorStale
        exp_alerts:
          - exp_labels: {path: secret/nccl, severity: warning}
            exp_annotations: &stale
              summary: The mirror of the NCCL settings has had no successful sync for an hour.
              description: Jobs still run on its last version. See journalctl -u nccl-vault-sync.
  - name: The mirror is gone, and its metrics with it.
    interval: 1m
    alert_rule_test:
      - eval_time: 10m
        alertname: NcclVaultMirrorStale
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: *stale
