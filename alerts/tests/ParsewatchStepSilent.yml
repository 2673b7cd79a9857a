rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: past max_silence
    interval: 1m
    input_series:
      # A pod that reused an earlier pod's address must not break the rule.
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a", pod="earlier"}'
        values: 1+0x3
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_last_call_timestamp_seconds{job="app", instance="a", step="over"}'
        values: 60+0x40
      - series: 'parsewatch_max_silence_seconds{job="app", instance="a", step="over"}'
        values: 600+0x40
      - series: 'parsewatch_last_call_timestamp_seconds{job="app", instance="a", step="under"}'
        values: 60+0x40
      - series: 'parsewatch_max_silence_seconds{job="app", instance="a", step="under"}'
        values: 660+0x40
    alert_rule_test:
      - eval_time: 11m
        alertname: ParsewatchStepSilent
      - eval_time: 12m
        alertname: ParsewatchStepSilent
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: A step has gone quiet.
              description: >-
                Step over has not finished a call for 11m 0s.
              runbook_url: alerts/runbooks/ParsewatchStepSilent.md
