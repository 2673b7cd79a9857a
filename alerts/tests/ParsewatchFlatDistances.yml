rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: 51% flat fires and 50% does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="over", spread="flat"}'
        values: 51+51x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="over", spread="ok"}'
        values: 49+49x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="over", spread="too_few"}'
        values: 100+100x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="under", spread="flat"}'
        values: 50+50x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="under", spread="ok"}'
        values: 50+50x40
      - series: 'parsewatch_distance_queries_total{job="app", instance="a", step="under", spread="too_few"}'
        values: 100+100x40
    alert_rule_test:
      - eval_time: 14m
        alertname: ParsewatchFlatDistances
      - eval_time: 15m
        alertname: ParsewatchFlatDistances
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: Retrieval distances carry no signal.
              description: >-
                In 51% of the queries of step over, the tenth result is almost as near as the first.
              runbook_url: alerts/runbooks/ParsewatchFlatDistances.md
