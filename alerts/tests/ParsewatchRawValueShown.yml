rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: one value fires and none does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_display_cleaned_total{job="app", instance="a", step="over"}'
        values: 0+0x4 1+0x30
      - series: 'parsewatch_display_cleaned_total{job="app", instance="a", step="under"}'
        values: 0+0x40
    alert_rule_test:
      - eval_time: 4m
        alertname: ParsewatchRawValueShown
      - eval_time: 5m
        alertname: ParsewatchRawValueShown
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: Raw data was about to be shown to a person.
              description: >-
                In the last hour, display() in step over had to clean 1 value(s).
              runbook_url: alerts/runbooks/ParsewatchRawValueShown.md
