# Recording rules for parsewatch. Keep them in one group and in this order: each reads the ones above it.
groups:
  - name: parsewatch.recording
    rules:
      # increase() misses the first value of a new series, a restart from 1 to 1, and a batch job that pushes
      # 3 and then 3 again. So each evaluation compares every counter with what the last one saw, and the
      # windows below add up those differences. The label `counter` names the metric.
      - record: series:parsewatch_counts:previous
        expr: last_over_time(series:parsewatch_counts:current[1h])
      - record: instance:parsewatch_start:previous
        expr: last_over_time(series:parsewatch_counts:current{counter="start"}[26h])
      - record: series:parsewatch_counts:current
        expr: |
          max by (job, instance, shard, step, counter, outcome, understood, model, prompt_version,
                  recovered, result, stage, field, error, decision, spread) (
            label_replace(
              {__name__=~"parsewatch_(answers|unreadable_answers|nothing_kept|field_errors|calls|uncounted_calls|items|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned)_total"} > 0,
              "counter", "$1", "__name__", "parsewatch_(.*)_total")
            # OTLP has no staleness markers: after a restart, the old process's series linger for minutes.
            unless on (job, instance, shard, step, outcome, model, prompt_version)
              timestamp(parsewatch_answers_total) + 10
                < on (job, instance, shard) group_left max by (job, instance, shard) (timestamp(parsewatch_start_timestamp_seconds))
            or label_replace(parsewatch_start_timestamp_seconds, "counter", "start", "", "")
          )
      - record: series:parsewatch_counts:new
        expr: |
          (
            # A run that we have not seen before: all of it is new, unless it began over a day ago.
            series:parsewatch_counts:current{counter!="start"} and on (job, instance, shard) (
              series:parsewatch_counts:current{counter="start"} > time() - 86400
              unless series:parsewatch_counts:current == instance:parsewatch_start:previous
            )
            or series:parsewatch_counts:current{counter!="start"} - series:parsewatch_counts:previous
            # A new series, in a process that we were already watching.
            or series:parsewatch_counts:current{counter!="start"} and on (job, instance, shard) series:parsewatch_counts:previous
          ) > 0
      - record: step:parsewatch_counts:new
        expr: |
          sum by (job, step, counter, outcome, understood, recovered, result, stage, decision, spread) (
            series:parsewatch_counts:new)

      - record: step:parsewatch_counts:sum
        labels: {window: fast}
        expr: sum_over_time(step:parsewatch_counts:new[5m])
      - record: step:parsewatch_counts:sum
        labels: {window: medium}
        expr: sum_over_time(step:parsewatch_counts:new[30m])
      - record: step:parsewatch_counts:sum
        labels: {window: slow}
        expr: sum_over_time(step:parsewatch_counts:new[3h])
      # The last 30 minutes for a step with 100 calls or answers in them; the last 3 hours for a quieter one.
      - record: step:parsewatch_counts:recent
        expr: |
          sum without (window) (
            step:parsewatch_counts:sum{window="medium"} and on (job, step)
              sum by (job, step, counter) (step:parsewatch_counts:sum{window="medium", counter=~"calls|answers"}) >= 100
            or on (job, step) step:parsewatch_counts:sum{window="slow"}
          )
      - record: step:parsewatch_calls:recent
        expr: sum by (job, step) (step:parsewatch_counts:recent{counter="calls"})
      - record: step:parsewatch_answers:recent
        expr: sum by (job, step) (step:parsewatch_counts:recent{counter="answers"})

      # What the page is made of: lost (unreadable and unrecovered) answers among all answers, by window.
      - record: step:parsewatch_answers:sum
        expr: sum by (job, step, window) (step:parsewatch_counts:sum{counter="answers"})
      - record: step:parsewatch_lost_answers:sum
        expr: |
          sum by (job, step, window) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false"})
          or 0 * step:parsewatch_answers:sum
      - record: step:parsewatch_allowed_loss:ratio
        expr: |
          clamp(1 - min by (job, step) (last_over_time(parsewatch_objective[3h])), 0.000001, 0.999999)
          # The default objective, so that dropping the gauge by relabelling does not switch the page off.
          or 0.05 * group by (job, step) (step:parsewatch_answers:sum)
      # How many standard deviations the loss lies above what the objective allows. One threshold then
      # suits any traffic and any objective.
      - record: step:parsewatch_lost_answers:sigmas
        expr: |
          (step:parsewatch_lost_answers:sum
            - step:parsewatch_answers:sum * on (job, step) group_left step:parsewatch_allowed_loss:ratio)
          / sqrt(step:parsewatch_answers:sum * on (job, step) group_left ()
              (step:parsewatch_allowed_loss:ratio * (1 - step:parsewatch_allowed_loss:ratio)))

      # Leaves unknown answers out, and is absent where they are the majority.
      - record: step:parsewatch_understood:ratio
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{understood="true"}) or 0 * step:parsewatch_answers:recent)
          / (sum by (job, step) (step:parsewatch_counts:recent{understood=~"true|false"})
              >= step:parsewatch_answers:recent / 2)
      - record: step:parsewatch_speak:ratio
        expr: |
          (sum by (job, step) (step:parsewatch_counts:recent{decision="spoke"})
            or 0 * sum by (job, step) (step:parsewatch_counts:recent{counter="decisions"}))
          / sum by (job, step) (step:parsewatch_counts:recent{counter="decisions"})
      - record: stage:parsewatch_in:recent
        expr: sum by (job, step, stage) (step:parsewatch_counts:recent{counter="stage_in"})
      - record: stage:parsewatch_kept:ratio
        expr: |
          (sum by (job, step, stage) (step:parsewatch_counts:recent{counter="stage_out"}) or 0 * stage:parsewatch_in:recent)
          / stage:parsewatch_in:recent
      - record: instance:parsewatch_counted_calls:sum1h
        expr: |
          sum by (job, step, instance, shard) (
            sum_over_time(series:parsewatch_counts:new{counter="calls", result!~"raised|cancelled"}[1h])
            or -sum_over_time(series:parsewatch_counts:new{counter="uncounted_calls"}[1h])) > 0
          and on (job, step) last_over_time(parsewatch_items_total[1h])
      - record: instance:parsewatch_items_per_call:ratio1h
        expr: |
          (sum by (job, step, instance, shard) (sum_over_time(series:parsewatch_counts:new{counter="items"}[1h]))
            or 0 * instance:parsewatch_counted_calls:sum1h)
          / instance:parsewatch_counted_calls:sum1h

      # Over the whole life of each process seen in the last 6 hours, since "never matched" needs a long memory.
      - record: rule:parsewatch_rule_tries:sum
        expr: sum by (job, step, rule) (max_over_time(parsewatch_rule_tries_total[6h])) > 0
      - record: rule:parsewatch_rule_match:ratio
        expr: sum by (job, step, rule) (max_over_time(parsewatch_rule_matches_total[6h])) / rule:parsewatch_rule_tries:sum
      # For graphs. The alert counts flat queries instead: an interpolated median is too coarse for its margin.
      - record: step:parsewatch_distance_spread:median1h
        expr: histogram_quantile(0.5, sum by (job, step, le) (rate(parsewatch_distance_spread_bucket[1h]))) >= 0
