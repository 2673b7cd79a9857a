rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 8% pages and 5% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="ok", understood="true"}'
        values: 92+92x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="truncated", understood="false"}'
        values: 8+8x40
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="over", recovered="false"}'
        values: 8+8x40
      - series: 'parsewatch_objective{job="app", instance="a", step="over"}'
        values: 0.95+0x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="ok", understood="true"}'
        values: 95+95x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="truncated", understood="false"}'
        values: 5+5x40
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="under", recovered="false"}'
        values: 5+5x40
      - series: 'parsewatch_objective{job="app", instance="a", step="under"}'
        values: 0.95+0x40
    alert_rule_test:
      - eval_time: 1m
        alertname: ParsewatchUnreadableAnswers
      - eval_time: 39m
        alertname: ParsewatchUnreadableAnswers
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: critical}
            exp_annotations:
              summary: A step cannot read its model's answers.
              description: >-
                8% of the answers in step over were unreadable and not recovered, which is more than its objective allows.
              runbook_url: alerts/runbooks/ParsewatchUnreadableAnswers.md

  - name: five of five page and four of four do not, at the default objective
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="truncated", understood="false"}'
        values: 1+1x4 5+0x30
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="over", recovered="false"}'
        values: 1+1x4 5+0x30
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="truncated", understood="false"}'
        values: 1+1x3 4+0x30
      - series: 'parsewatch_unreadable_answers_total{job="app", instance="a", step="under", recovered="false"}'
        values: 1+1x3 4+0x30
    alert_rule_test:
      - eval_time: 3m
        alertname: ParsewatchUnreadableAnswers
      - eval_time: 20m
        alertname: ParsewatchUnreadableAnswers
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: critical}
            exp_annotations:
              summary: A step cannot read its model's answers.
              description: >-
                100% of the answers in step over were unreadable and not recovered, which is more than its objective allows.
              runbook_url: alerts/runbooks/ParsewatchUnreadableAnswers.md
