rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: under half of the siblings
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="b"}'
        values: 1+0x40
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="c"}'
        values: 1+0x40
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="a", step="over"}'
        values: 49+49x40
      - series: 'parsewatch_calls_total{job="app", instance="b", step="over", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="b", step="over"}'
        values: 100+100x40
      - series: 'parsewatch_calls_total{job="app", instance="c", step="over", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="c", step="over"}'
        values: 100+100x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="a", step="under"}'
        values: 50+50x40
      - series: 'parsewatch_calls_total{job="app", instance="b", step="under", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="b", step="under"}'
        values: 100+100x40
      - series: 'parsewatch_calls_total{job="app", instance="c", step="under", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="c", step="under"}'
        values: 100+100x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchLowYield
      - eval_time: 10m
        alertname: ParsewatchLowYield
        exp_alerts:
          - exp_labels: {job: app, step: over, instance: a, severity: warning, reason: below_siblings}
            exp_annotations:
              summary: A step yields less than it should.
              description: >-
                On a, step over yields 4.90 items a call, under half of what its siblings do.
              runbook_url: alerts/runbooks/ParsewatchLowYield.md

  - name: under expect_items
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="a", step="over"}'
        values: 19+19x40
      - series: 'parsewatch_expected_items{job="app", instance="a", step="over"}'
        values: 2+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="clean"}'
        values: 10+10x40
      - series: 'parsewatch_items_total{job="app", instance="a", step="under"}'
        values: 20+20x40
      - series: 'parsewatch_expected_items{job="app", instance="a", step="under"}'
        values: 2+0x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchLowYield
      - eval_time: 10m
        alertname: ParsewatchLowYield
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning, reason: below_expectation}
            exp_annotations:
              summary: A step yields less than it should.
              description: >-
                Step over yields 1.90 items a call, under its expect_items.
              runbook_url: alerts/runbooks/ParsewatchLowYield.md

  - name: most calls unexplained and empty
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="over", result="unobserved"}'
        values: 100+100x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="unexplained_empty", understood="unknown"}'
        values: 51+51x40
      - series: 'parsewatch_calls_total{job="app", instance="a", step="under", result="unobserved"}'
        values: 100+100x40
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="unexplained_empty", understood="unknown"}'
        values: 50+50x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchLowYield
      - eval_time: 10m
        alertname: ParsewatchLowYield
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning, reason: unexplained_empty}
            exp_annotations:
              summary: A step yields less than it should.
              description: >-
                51% of the calls of step over return nothing, and no answer was seen that explains it.
              runbook_url: alerts/runbooks/ParsewatchLowYield.md

  - name: empty results jump by more than 35 points
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x200
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="ok", understood="true"}'
        values: 100+100x120 12140+40x60
      - series: 'parsewatch_answers_total{job="app", instance="a", step="over", outcome="empty_result", understood="true"}'
        values: 0+0x120 60+60x60
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="ok", understood="true"}'
        values: 100+100x120 12165+65x60
      - series: 'parsewatch_answers_total{job="app", instance="a", step="under", outcome="empty_result", understood="true"}'
        values: 0+0x120 35+35x60
    alert_rule_test:
      - eval_time: 140m
        alertname: ParsewatchLowYield
      - eval_time: 152m
        alertname: ParsewatchLowYield
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning, reason: empty_results_jumped}
            exp_annotations:
              summary: A step yields less than it should.
              description: >-
                60% of the results of step over are empty, far more than over the last day.
              runbook_url: alerts/runbooks/ParsewatchLowYield.md
