rule_files: [../rules/recording.yml, ../rules/alerts.yml]
group_eval_order: [parsewatch.recording, parsewatch.alerts]
tests:
  - name: above the band
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="over", decision="spoke"}'
        values: 51+51x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="over", decision="silent"}'
        values: 49+49x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="over", bound="low"}'
        values: 0.1+0x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="over", bound="high"}'
        values: 0.5+0x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="under", decision="spoke"}'
        values: 50+50x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="under", decision="silent"}'
        values: 50+50x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="under", bound="low"}'
        values: 0.1+0x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="under", bound="high"}'
        values: 0.5+0x40
    alert_rule_test:
      - eval_time: 14m
        alertname: ParsewatchSpeakRateOff
      - eval_time: 15m
        alertname: ParsewatchSpeakRateOff
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: An agent speaks too often or too seldom.
              description: >-
                Step over speaks in 51% of its decisions, outside its expect_speak band.
              runbook_url: alerts/runbooks/ParsewatchSpeakRateOff.md

  - name: below the band
    interval: 1m
    input_series:
      - series: 'parsewatch_start_timestamp_seconds{job="app", instance="a"}'
        values: 1+0x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="over", decision="spoke"}'
        values: 9+9x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="over", decision="silent"}'
        values: 91+91x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="over", bound="low"}'
        values: 0.1+0x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="over", bound="high"}'
        values: 0.5+0x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="under", decision="spoke"}'
        values: 10+10x40
      - series: 'parsewatch_decisions_total{job="app", instance="a", step="under", decision="silent"}'
        values: 90+90x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="under", bound="low"}'
        values: 0.1+0x40
      - series: 'parsewatch_expected_speak{job="app", instance="a", step="under", bound="high"}'
        values: 0.5+0x40
    alert_rule_test:
      - eval_time: 14m
        alertname: ParsewatchSpeakRateOff
      - eval_time: 15m
        alertname: ParsewatchSpeakRateOff
        exp_alerts:
          - exp_labels: {job: app, step: over, severity: warning}
            exp_annotations:
              summary: An agent speaks too often or too seldom.
              description: >-
                Step over speaks in 9% of its decisions, outside its expect_speak band.
              runbook_url: alerts/runbooks/ParsewatchSpeakRateOff.md
