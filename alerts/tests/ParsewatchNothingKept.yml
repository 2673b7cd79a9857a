rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 60% pages and 50% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="ok", understood="true"}'
        values: 10+10x40
      - series: 'parsewatch_nothing_kept_total{job="app", instance="a", step="over", stage="parser"}'
        values: 0 12+6x39
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="ok", understood="true"}'
        values: 10+10x40
      - series: 'parsewatch_nothing_kept_total{job="app", instance="a", step="under", stage="parser"}'
        values: 5+5x40
    alert_rule_test:
      - eval_time: 0m
        alertname: ParsewatchNothingKept
      - eval_time: 20m
        alertname: ParsewatchNothingKept
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: critical}
            exp_annotations:
              summary: A step reads its model's answers and then keeps nothing of them.
              description: >-
                In step over, validation or the parser kept nothing of 60% of the answers that held entries.
              runbook_url: alerts/runbooks/ParsewatchNothingKept.md
  - name: a parser that fails on answers which were counted as unverified pages
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x20
      - series: 'parsewatch_answers_total{job="app", instance="a", step="ask", outcome="unverified", understood="unknown"}'
        values: 10+10x20
      - series: 'parsewatch_nothing_kept_total{job="app", instance="a", step="ask", stage="parser"}'
        values: 10+10x20
    alert_rule_test:
      - eval_time: 5m
        alertname: ParsewatchNothingKept
        exp_alerts:
          - exp_labels: {job: app, step: ask, severity: critical}
            exp_annotations:
              summary: A step reads its model's answers and then keeps nothing of them.
              description: >-
                In step ask, validation or the parser kept nothing of 100% of the answers that held entries.
              runbook_url: alerts/runbooks/ParsewatchNothingKept.md
