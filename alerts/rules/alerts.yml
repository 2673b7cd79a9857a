# Alerts for parsewatch. They need recording.yml, and no editing: each step's expectations are declared in its code.
groups:
  - name: parsewatch.alerts
    rules:
      # Starts: at least 5 lost answers, further above the objective than chance explains, and one just now.
      # Stays, so that thin traffic does not flap: while any window is over the objective and losses go on.
      # Ends: when the last minutes hold enough answers to show that it is over.
      - alert: ParsewatchUnreadableAnswers
        expr: |
          max by (job, step) (
            clamp_max(step:parsewatch_lost_answers:sum / step:parsewatch_answers:sum, 1) and (
              (step:parsewatch_lost_answers:sigmas{window="fast"} > 5
                or step:parsewatch_lost_answers:sigmas{window="medium"} > 3
                or step:parsewatch_lost_answers:sigmas{window="slow"} > 2)
              and step:parsewatch_lost_answers:sum >= 5
              and on (job, step) step:parsewatch_lost_answers:sum{window="fast"} > 0
              or
              step:parsewatch_lost_answers:sigmas > 0
              and on (job, step) ALERTS{alertname="ParsewatchUnreadableAnswers", alertstate="firing"}
              and on (job, step) count_over_time(step:parsewatch_counts:new{recovered="false"}[2h])
            )
          )
          unless on (job, step) (
            step:parsewatch_lost_answers:sigmas{window="fast"} < -3
            or step:parsewatch_lost_answers:sigmas{window="medium"} <= 0 and step:parsewatch_answers:sum >= 60
              unless on (job, step) step:parsewatch_lost_answers:sigmas{window="fast"} > 5
          )
        labels: {severity: critical}
        annotations:
          summary: A step cannot read its model's answers.
          description: >-
            {{ $value | humanizePercentage }} of the answers in step {{ $labels.step }} were unreadable and not
            recovered, which is more than its objective allows.
          runbook_url: alerts/runbooks/ParsewatchUnreadableAnswers.md

      # More than half of the answers that held entries, or may have: a parser can fail on one that was already
      # counted as unverified. The slow window serves only thin traffic.
      - alert: ParsewatchNothingKept
        expr: |
          max by (job, step) (
            sum by (job, step, window) (step:parsewatch_counts:sum{counter="nothing_kept"})
              / sum by (job, step, window) (step:parsewatch_counts:sum{outcome=~"ok|repaired|all_candidates_invalid|unverified"}) > 0.5
            and (
              sum by (job, step, window) (step:parsewatch_counts:sum{counter="nothing_kept", window!="slow"}) >= 10
              or sum by (job, step, window) (step:parsewatch_counts:sum{counter="nothing_kept", window="slow"}) >= 5
                unless on (job, step) step:parsewatch_answers:sum{window="medium"} >= 60
            )
          )
          and on (job, step) count_over_time(step:parsewatch_counts:new{counter="nothing_kept"}[2h])
        labels: {severity: critical}
        annotations:
          summary: A step reads its model's answers and then keeps nothing of them.
          description: >-
            In step {{ $labels.step }}, validation or the parser kept nothing of {{ $value | humanizePercentage }}
            of the answers that held entries.
          runbook_url: alerts/runbooks/ParsewatchNothingKept.md

      # A loss from the last day that Prometheus did not know of 15 minutes ago. It keys on a timestamp, and
      # has no `for`, so that it sees a process that was scraped only once.
      - alert: ParsewatchAnswerLost
        expr: |
          max by (job, step) (
            (max_over_time(parsewatch_last_unreadable_timestamp_seconds[15m]) > 0) > time() - 86400
            unless max_over_time(parsewatch_last_unreadable_timestamp_seconds[15m])
              <= max_over_time(parsewatch_last_unreadable_timestamp_seconds[25h] offset 15m)
          )
        labels: {severity: warning}
        annotations:
          summary: An answer was unreadable, and no retry made up for it.
          description: Step {{ $labels.step }} last lost an answer at {{ $value | humanizeTimestamp }}.
          runbook_url: alerts/runbooks/ParsewatchAnswerLost.md

      # A declared band decides. With none, validation and the parser may drop 5%, and other stages all but everything.
      - alert: ParsewatchEntriesDropped
        expr: |
          (
            stage:parsewatch_kept:ratio < min by (job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[1h]))
            or stage:parsewatch_kept:ratio > max by (job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[1h]))
          ) and stage:parsewatch_in:recent >= 20
          or (
            stage:parsewatch_kept:ratio{stage=~"validation|parser"} < 0.95
              and stage:parsewatch_in:recent * (1 - stage:parsewatch_kept:ratio) > 4.5
            or stage:parsewatch_kept:ratio == 0 and stage:parsewatch_in:recent >= 50
          ) unless on (job, step, stage) last_over_time(parsewatch_expected_kept[1h])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A stage keeps less, or more, than it should.
          description: >-
            Stage {{ $labels.stage }} of step {{ $labels.step }} keeps {{ $value | humanizePercentage }} of its input.
          runbook_url: alerts/runbooks/ParsewatchEntriesDropped.md

      # The upper quartile stands for the healthy siblings, even when three of five are not.
      - alert: ParsewatchLowYield
        expr: |
          instance:parsewatch_items_per_call:ratio1h
            < on (job, step) group_left 0.5 * quantile by (job, step) (0.75, instance:parsewatch_items_per_call:ratio1h)
          and (instance:parsewatch_counted_calls:sum1h >= 5)
            * on (job, step) group_left quantile by (job, step) (0.75, instance:parsewatch_items_per_call:ratio1h) >= 20
        for: 10m
        labels: {severity: warning, reason: below_siblings}
        annotations:
          summary: A step yields less than it should.
          description: >-
            On {{ $labels.instance }}{{ with $labels.shard }} ({{ . }}){{ end }}, step {{ $labels.step }} yields
            {{ $value | printf "%.2f" }} items a call, under half of what its siblings do.
          runbook_url: alerts/runbooks/ParsewatchLowYield.md
      - alert: ParsewatchLowYield
        expr: |
          sum by (job, step) (instance:parsewatch_items_per_call:ratio1h * instance:parsewatch_counted_calls:sum1h)
            / (sum by (job, step) (instance:parsewatch_counted_calls:sum1h) >= 10)
          < min by (job, step) (last_over_time(parsewatch_expected_items[1h]))
        for: 10m
        labels: {severity: warning, reason: below_expectation}
        annotations:
          summary: A step yields less than it should.
          description: Step {{ $labels.step }} yields {{ $value | printf "%.2f" }} items a call, under its expect_items.
          runbook_url: alerts/runbooks/ParsewatchLowYield.md
      # 35 points above the step's own last day, so a step whose results are often empty is left alone.
      - alert: ParsewatchLowYield
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{outcome=~"empty_result|unexplained_empty"}) >= 20)
            / step:parsewatch_answers:recent
          > 0.35 + (
            sum by (job, step) (sum_over_time(step:parsewatch_counts:new{outcome=~"empty_result|unexplained_empty"}[1d] offset 30m))
              or 0 * step:parsewatch_answers:recent
          ) / (sum by (job, step) (sum_over_time(step:parsewatch_counts:new{counter="answers"}[1d] offset 30m)) >= 50)
        for: 10m
        labels: {severity: warning, reason: empty_results_jumped}
        annotations:
          summary: A step yields less than it should.
          description: >-
            {{ $value | humanizePercentage }} of the results of step {{ $labels.step }} are empty, far more than
            over the last day.
          runbook_url: alerts/runbooks/ParsewatchLowYield.md
      - alert: ParsewatchLowYield
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{outcome="unexplained_empty"}) >= 10)
            / step:parsewatch_calls:recent > 0.5
        for: 10m
        labels: {severity: warning, reason: unexplained_empty}
        annotations:
          summary: A step yields less than it should.
          description: >-
            {{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} return nothing, and no answer
            was seen that explains it.
          runbook_url: alerts/runbooks/ParsewatchLowYield.md

      - alert: ParsewatchSpeakRateOff
        expr: |
          (
            step:parsewatch_speak:ratio < min by (job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[1h]))
            or step:parsewatch_speak:ratio > max by (job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[1h]))
          ) and sum by (job, step) (step:parsewatch_counts:recent{counter="decisions"}) >= 30
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: An agent speaks too often or too seldom.
          description: >-
            Step {{ $labels.step }} speaks in {{ $value | humanizePercentage }} of its decisions, outside its
            expect_speak band.
          runbook_url: alerts/runbooks/ParsewatchSpeakRateOff.md

      # After 500 tries, a rule that matches 1% of its inputs has matched, 99 times in 100.
      - alert: ParsewatchDeadRules
        expr: |
          count by (job, step) (rule:parsewatch_rule_match:ratio == 0 and rule:parsewatch_rule_tries:sum >= 500)
            / count by (job, step) (rule:parsewatch_rule_tries:sum) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most of a step's rules never match.
          description: >-
            {{ $value | humanizePercentage }} of the rules of step {{ $labels.step }} were tried at least 500 times
            and never matched.
          runbook_url: alerts/runbooks/ParsewatchDeadRules.md

      - alert: ParsewatchFlatDistances
        expr: |
          sum by (job, step) (step:parsewatch_counts:recent{spread="flat"})
            / (sum by (job, step) (step:parsewatch_counts:recent{spread=~"flat|ok"}) >= 30) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Retrieval distances carry no signal.
          description: >-
            In {{ $value | humanizePercentage }} of the queries of step {{ $labels.step }}, the tenth result is
            almost as near as the first.
          runbook_url: alerts/runbooks/ParsewatchFlatDistances.md

      - alert: ParsewatchRetryAmplification
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{counter="amplified_calls"}) >= 3)
            / step:parsewatch_calls:recent > 0.05
        for: 10m
        labels: {severity: warning, reason: too_many_attempts}
        annotations:
          summary: Retries multiply a step's requests.
          description: >-
            {{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} take more attempts than
            max_attempts allows (by default, three for each understood answer).
          runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md
      - alert: ParsewatchRetryAmplification
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{recovered="true"}) >= 10)
            / step:parsewatch_answers:recent > 0.25
        for: 10m
        labels: {severity: warning, reason: many_retries}
        annotations:
          summary: Retries multiply a step's requests.
          description: >-
            {{ $value | humanizePercentage }} of the answers in step {{ $labels.step }} were unreadable and needed
            a retry.
          runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md

      - alert: ParsewatchFailingOnSuccess
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{counter="raised_after_understood"}) >= 5)
            / step:parsewatch_calls:recent > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls raise although their answers were understood.
          description: >-
            {{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} raise after an understood answer.
          runbook_url: alerts/runbooks/ParsewatchFailingOnSuccess.md

      # The second condition keeps out the one burst of cancellations that a shutdown causes.
      - alert: ParsewatchCallsCancelled
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{result="cancelled"}) >= 10) / step:parsewatch_calls:recent > 0.25
          and on (job, step) count_over_time(step:parsewatch_counts:new{result="cancelled"}[1h]) >= 3
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A step's calls keep being cancelled.
          description: "{{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} are cancelled."
          runbook_url: alerts/runbooks/ParsewatchCallsCancelled.md

      - alert: ParsewatchRawValueShown
        expr: sum by (job, step) (sum_over_time(step:parsewatch_counts:new{counter="display_cleaned"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Raw data was about to be shown to a person.
          description: In the last hour, display() in step {{ $labels.step }} had to clean {{ $value }} value(s).
          runbook_url: alerts/runbooks/ParsewatchRawValueShown.md

      # A step that was never called is silent since its job first started. A vanished job is forgotten after 8 days.
      - alert: ParsewatchStepSilent
        expr: |
          time() - (
            max by (job, step) (max_over_time(parsewatch_last_call_timestamp_seconds[8d]))
            or min by (job, step) (
              min by (job, instance, shard) (min_over_time(parsewatch_start_timestamp_seconds[8d]))
                + on (job, instance, shard) group_right 0 * last_over_time(parsewatch_max_silence_seconds[8d]))
          ) > (
            max by (job, step) (parsewatch_max_silence_seconds)
            or max by (job, step) (last_over_time(parsewatch_max_silence_seconds[8d]))
          )
        labels: {severity: warning}
        annotations:
          summary: A step has gone quiet.
          description: Step {{ $labels.step }} has not finished a call for {{ $value | humanizeDuration }}.
          runbook_url: alerts/runbooks/ParsewatchStepSilent.md

      # As ParsewatchAnswerLost. A start time that keeps going backwards means several processes behind one target.
      - alert: ParsewatchCountsIncomplete
        expr: |
          max by (job, reason) (
            (max_over_time(parsewatch_last_incomplete_timestamp_seconds[1h]) > 0) > time() - 86400
            unless max_over_time(parsewatch_last_incomplete_timestamp_seconds[1h])
              <= max_over_time(parsewatch_last_incomplete_timestamp_seconds[25h] offset 1h)
            or label_replace(
              max_over_time(parsewatch_start_timestamp_seconds[1h]) and resets(parsewatch_start_timestamp_seconds[1h]) >= 2,
              "reason", "unseen_process", "", "")
          )
        labels: {severity: warning}
        annotations:
          summary: parsewatch's own counts are incomplete.
          description: >-
            In job {{ $labels.job }}, parsewatch dropped something ({{ $labels.reason }}) at or after
            {{ $value | humanizeTimestamp }}. The log line parsewatch.counts_incomplete names the step and the fix.
          runbook_url: alerts/runbooks/ParsewatchCountsIncomplete.md
