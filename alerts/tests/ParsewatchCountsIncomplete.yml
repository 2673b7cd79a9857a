rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: something was dropped
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_last_incomplete_timestamp_seconds{job="app", instance="a", reason="label_cap"}'
        values: 0+0x9 600+0x30
      - series: 'parsewatch_last_incomplete_timestamp_seconds{job="app", instance="a", reason="storage"}'
        values: 0+0x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchCountsIncomplete
      - eval_time: 10m
        alertname: ParsewatchCountsIncomplete
        exp_alerts:
          - exp_labels: {job: app, reason: label_cap, severity: warning}
            exp_annotations:
              summary: parsewatch's own counts are incomplete.
              description: >-
                In job app, parsewatch dropped something (label_cap) at or after 1970-01-01 00:10:00 +0000 UTC. The log line parsewatch.counts_incomplete names the step and the fix.
              runbook_url: alerts/runbooks/ParsewatchCountsIncomplete.md

  - name: several workers answer on one port; restarts do not count
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 2 1 2 1 2
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="restarting"}'
        values: 1 60 120 180 240
    alert_rule_test:
      - eval_time: 2m
        alertname: ParsewatchCountsIncomplete
      - eval_time: 4m
        alertname: ParsewatchCountsIncomplete
        exp_alerts:
          - exp_labels: {job: app, reason: unseen_process, severity: warning}
            exp_annotations:
              summary: parsewatch's own counts are incomplete.
              description: >-
                In job app, parsewatch dropped something (unseen_process) at or after 1970-01-01 00:00:02 +0000 UTC. The log line parsewatch.counts_incomplete names the step and the fix.
              runbook_url: alerts/runbooks/ParsewatchCountsIncomplete.md
