rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 6% fires and 5% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="clean"}'
        values: 100+100x40
      - series: 'parsewatch_raised_after_understood_total{job="app", instance="a", step="over"}'
        values: 6+6x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="clean"}'
        values: 100+100x40
      - series: 'parsewatch_raised_after_understood_total{job="app", instance="a", step="under"}'
        values: 5+5x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchFailingOnSuccess
      - eval_time: 10m
        alertname: ParsewatchFailingOnSuccess
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: Calls raise although their answers were understood.
              description: >-
                6% of the calls of step over raise after an understood answer.
              runbook_url: alerts/runbooks/ParsewatchFailingOnSuccess.md
