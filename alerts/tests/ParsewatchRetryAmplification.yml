rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 6% of calls amplified fires and 5% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="clean"}'
        values: 100+100x40
      - series: 'parsewatch_amplified_calls_total{job="app", instance="a", step="over"}'
        values: 6+6x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="clean"}'
        values: 100+100x40
      - series: 'parsewatch_amplified_calls_total{job="app", instance="a", step="under"}'
        values: 5+5x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchRetryAmplification
      - eval_time: 10m
        alertname: ParsewatchRetryAmplification
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning, reason: too_many_attempts}
            exp_annotations:
              summary: Retries multiply a step's requests.
              description: >-
                6% of the calls of step over take more attempts than max_attempts allows (by default, three for each understood answer).
              runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md

  - name: 26% recovered fires and 25% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="ok", understood="true"}'
        values: 100+100x40
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="over", recovered="true"}'
        values: 26+26x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="ok", understood="true"}'
        values: 100+100x40
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="under", recovered="true"}'
        values: 25+25x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchRetryAmplification
      - eval_time: 10m
        alertname: ParsewatchRetryAmplification
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning, reason: many_retries}
            exp_annotations:
              summary: Retries multiply a step's requests.
              description: >-
                26% of the answers in step over were unreadable and needed a retry.
              runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md
