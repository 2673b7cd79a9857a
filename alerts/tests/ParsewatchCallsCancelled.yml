rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 26% fires; 25%, or one burst, does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="clean"}'
        values: 74+74x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="cancelled"}'
        values: 26+26x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="clean"}'
        values: 75+75x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="cancelled"}'
        values: 25+25x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="burst", result="cancelled"}'
        values: 50+0x40
    alert_rule_test:
      - eval_time: 11m
        alertname: ParsewatchCallsCancelled
      - eval_time: 12m
        alertname: ParsewatchCallsCancelled
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: A step's calls keep being cancelled.
              description: >-
                26% of the calls of step over are cancelled.
              runbook_url: alerts/runbooks/ParsewatchCallsCancelled.md
