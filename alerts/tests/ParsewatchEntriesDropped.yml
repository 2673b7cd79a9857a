rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: validation may drop 5%
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_stage_in_total{job="app", instance="a", step="over", stage="validation"}'
        values: 100+100x40
      - series: 'parsewatch_stage_out_total{job="app", instance="a", step="over", stage="validation"}'
        values: 94+94x40
      - series: 'parsewatch_stage_in_total{job="app", instance="a", step="under", stage="validation"}'
        values: 100+100x40
      - series: 'parsewatch_stage_out_total{job="app", instance="a", step="under", stage="validation"}'
        values: 95+95x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchEntriesDropped
      - eval_time: 10m
        alertname: ParsewatchEntriesDropped
        exp_alerts:
          - exp_labels: {job: app, step: over, stage: validation, severity: warning}
            exp_annotations:
              summary: A stage keeps less, or more, than it should.
              description: >-
                Stage validation of step over keeps 94% of its input.
              runbook_url: alerts/runbooks/ParsewatchEntriesDropped.md

  - name: a declared band replaces the default
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_stage_in_total{job="app", instance="a", step="over", stage="parser"}'
        values: 100+100x40
      - series: 'parsewatch_stage_out_total{job="app", instance="a", step="over", stage="parser"}'
        values: 61+61x40
      - series: 'parsewatch_expected_kept{job="app", instance="a", step="over", stage="parser", bound="low"}'
        values: 0.2+0x40
      - series: 'parsewatch_expected_kept{job="app", instance="a", step="over", stage="parser", bound="high"}'
        values: 0.6+0x40
      - series: 'parsewatch_stage_in_total{job="app", instance="a", step="under", stage="parser"}'
        values: 100+100x40
      - series: 'parsewatch_stage_out_total{job="app", instance="a", step="under", stage="parser"}'
        values: 60+60x40
      - series: 'parsewatch_expected_kept{job="app", instance="a", step="under", stage="parser", bound="low"}'
        values: 0.2+0x40
      - series: 'parsewatch_expected_kept{job="app", instance="a", step="under", stage="parser", bound="high"}'
        values: 0.6+0x40
    alert_rule_test:
      - eval_time: 9m
        alertname: ParsewatchEntriesDropped
      - eval_time: 10m
        alertname: ParsewatchEntriesDropped
        exp_alerts:
          - exp_labels: {job: app, step: over, stage: parser, severity: warning}
            exp_annotations:
              summary: A stage keeps less, or more, than it should.
              description: >-
                Stage parser of step over keeps 61% of its input.
              runbook_url: alerts/runbooks/ParsewatchEntriesDropped.md
