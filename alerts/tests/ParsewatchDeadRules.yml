rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: two of three fire; one of two, beside one never tried, does not
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="over", rule="live"}'
        values: 100+100x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="over", rule="live"}'
        values: 1+1x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="over", rule="dead"}'
        values: 100+100x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="over", rule="dead"}'
        values: 0+0x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="over", rule="third"}'
        values: 100+100x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="over", rule="third"}'
        values: 0+0x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="under", rule="live"}'
        values: 100+100x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="under", rule="live"}'
        values: 1+1x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="under", rule="dead"}'
        values: 100+100x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="under", rule="dead"}'
        values: 0+0x40
      - series: 'parsewatch_rule_tries_total{job="app", instance="a", step="under", rule="third"}'
        values: 0+0x40
      - series: 'parsewatch_rule_matches_total{job="app", instance="a", step="under", rule="third"}'
        values: 0+0x40
    alert_rule_test:
      - eval_time: 18m
        alertname: ParsewatchDeadRules
      - eval_time: 19m
        alertname: ParsewatchDeadRules
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: Most of a step's rules never match.
              description: >-
                66.67% of the rules of step over were tried at least 500 times and never matched.
              runbook_url: alerts/runbooks/ParsewatchDeadRules.md
