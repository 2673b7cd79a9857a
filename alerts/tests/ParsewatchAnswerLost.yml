rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: a new loss warns and none does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_last_unreadable_timestamp_seconds{job="app", instance="a", step="over"}'
        values: 0+0x9 600+0x30
      - series: 'parsewatch_last_unreadable_timestamp_seconds{job="app", instance="a", step="under"}'
        values: 0+0x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchAnswerLost
      - eval_time: 10m
        alertname: ParsewatchAnswerLost
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: An answer was unreadable, and no retry made up for it.
              description: >-
                Step over last lost an answer at 1970-01-01 00:10:00 +0000 UTC.
              runbook_url: alerts/runbooks/ParsewatchAnswerLost.md
