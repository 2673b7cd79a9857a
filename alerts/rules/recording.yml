# Written by `parsewatch export`. It needs no editing: each step's expectations are declared in its code.
groups:
- name: parsewatch.recording
  interval: 30s
  rules:
  - record: instance:parsewatch_counts:last_seen
    expr: |-
      last_over_time((
          label_replace(last_over_time({__name__=~"parsewatch_(answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls|items|uncounted_calls)_total"}[1s]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
          * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
          or label_replace((min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s])) * ignoring (of_run) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"), "counter", "start", "", "")
        )[6m:1s])
      unless ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) (min_over_time(parsewatch_start_timestamp_seconds[6m]) == max_over_time(parsewatch_start_timestamp_seconds[6m]) and last_over_time(parsewatch_start_timestamp_seconds[150s]))
  - record: instance:parsewatch_counts:first_seen
    expr: |-
      last_over_time(((
            label_replace(last_over_time({__name__=~"parsewatch_(answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls|items|uncounted_calls)_total"}[1s]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
            * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s]) < time() - 3600), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
            or label_replace((min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s]) < time() - 3600) * ignoring (of_run) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[1s]) == max_over_time(parsewatch_start_timestamp_seconds[1s]) < time() - 3600), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"), "counter", "start", "", "")
          ) unless on (of_run) label_join(count_values without () ("of_run", last_over_time(parsewatch_start_timestamp_seconds[10m] offset 1s)), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))[2m:1s])
      unless on (of_run) (
        label_join(count_values without () ("of_run",
            last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
            or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) last_over_time(parsewatch_last_unreadable_timestamp_seconds[5m]) > time() - 3600
            or last_over_time(parsewatch_start_timestamp_seconds[5m]) and last_over_time(push_time_seconds[5m]) > time() - 3600
          ), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
        or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0 > time() - 3600
        or last_over_time((
            0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
            or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
          )[26h:5m] offset 3m)
      )
  - record: step:parsewatch_counts:period
    expr: |-
      sum without (period) (
        last_over_time((
            sum by (cluster, namespace, job, step, counter, outcome, understood, model, prompt_version, recovered, stage, field, error, decision, spread, result) ((sum without (term) (
                  max by (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) (
                    label_replace(last_over_time({__name__=~"parsewatch_(answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls)_total"}[5m]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
                    * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                    or last_over_time(instance:parsewatch_counts:last_seen{counter=~"answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls"}[5m]) + 0
                  )
                  or label_replace(-1 * max by (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) (
                      last_over_time((
                          label_replace(last_over_time({__name__=~"parsewatch_(answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls)_total"}[5m]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
                          * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                          or last_over_time(instance:parsewatch_counts:last_seen{counter=~"answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls"}[27h]) + 0 and on (of_run) last_over_time((
                              0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                              or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                            )[26h:5m]) == 1
                        )[15m:5m] offset 1ms)
                      or last_over_time(instance:parsewatch_counts:first_seen{counter=~"answers|unreadable_answers|nothing_kept|field_errors|requests|amplified_calls|raised_after_understood|stage_in|stage_out|decisions|distance_queries|display_cleaned|empty_parses|calls"}[10m] offset -5m) + 0
                    ), "term", "before", "", "")
                ) > 0)
              * on (of_run) group_left (cluster, namespace, job, instance, shard) group by (of_run, cluster, namespace, job, instance, shard) (
                (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard") or on (of_run) last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                # A series with nothing before began at zero, if we know what its run held then, or if the run is news.
                and on (of_run) (
                  last_over_time((
                      label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                      or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[27h]) + 0 and on (of_run) last_over_time((
                          0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                          or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                        )[26h:5m]) == 1
                    )[15m:5m] offset 1ms)
                  or last_over_time(instance:parsewatch_counts:first_seen{counter="start"}[10m] offset -5m) + 0
                  or (label_join(count_values without () ("of_run",
                        last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3900
                        or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3900 and ignoring (step) last_over_time(parsewatch_last_unreadable_timestamp_seconds[5m]) > time() - 3900
                        or last_over_time(parsewatch_start_timestamp_seconds[5m]) and last_over_time(push_time_seconds[5m]) > time() - 3900
                      ), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                    or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0 > time() - 3900) unless on (of_run) last_over_time((
                      0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                      or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                    )[26h:5m] offset 1ms)
                )))
            * on () group_left (period) count_values("period", ceil(vector(time() / 300)) - 0)
          )[15m:5m] offset -4m59s999ms)
        * on (period) group_left (age) (
          label_replace(count_values("period", ceil(vector(time() / 300)) - 2), "age", "2", "", "")
          or label_replace(count_values("period", ceil(vector(time() / 300)) - 1), "age", "1", "", "")
          or label_replace(count_values("period", ceil(vector(time() / 300)) - 0), "age", "0", "", "")
        )
        # It tells a period in which nothing was counted from one that was not evaluated.
        or 0 * (
          label_replace(count_values("period", ceil(vector(time() / 300)) - 2), "age", "2", "", "")
          or label_replace(count_values("period", ceil(vector(time() / 300)) - 1), "age", "1", "", "")
          or label_replace(count_values("period", ceil(vector(time() / 300)) - 0), "age", "0", "", "")
        ))
  - record: step:parsewatch_counts:sum
    labels:
      window: 5m
    expr: |-
      sum without (age) (
        # The periods that ended in the window,
        sum_over_time(sum without (age) (
            last_over_time(step:parsewatch_counts:period{age="2"}[4m59s] offset -10m)
            or on () last_over_time(step:parsewatch_counts:period{age="1"}[4m59s] offset -5m)
            or on () last_over_time(step:parsewatch_counts:period{age="0"}[4m59s])
          )[299s999ms:5m])
        # and the present one, less the part of the first that came before the window.
        or step:parsewatch_counts:period{age="0"} and timestamp(step:parsewatch_counts:period{age="0"}) > time() - time() % 300
        or label_replace(-1 * (step:parsewatch_counts:period{age="0"} offset 5m and timestamp(step:parsewatch_counts:period{age="0"} offset 5m) > time() - time() % 300 - 300), "age", "before", "", "")
      ) > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 30m
    expr: |-
      sum without (age) (
        # The periods that ended in the window,
        sum_over_time(sum without (age) (
            last_over_time(step:parsewatch_counts:period{age="2"}[4m59s] offset -10m)
            or on () last_over_time(step:parsewatch_counts:period{age="1"}[4m59s] offset -5m)
            or on () last_over_time(step:parsewatch_counts:period{age="0"}[4m59s])
          )[1799s999ms:5m])
        # and the present one, less the part of the first that came before the window.
        or step:parsewatch_counts:period{age="0"} and timestamp(step:parsewatch_counts:period{age="0"}) > time() - time() % 300
        or label_replace(-1 * (step:parsewatch_counts:period{age="0"} offset 30m and timestamp(step:parsewatch_counts:period{age="0"} offset 30m) > time() - time() % 300 - 1800), "age", "before", "", "")
      ) > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 3h
    expr: |-
      sum without (age) (
        # The periods that ended in the window,
        sum_over_time(sum without (age) (
            last_over_time(step:parsewatch_counts:period{age="2"}[4m59s] offset -10m)
            or on () last_over_time(step:parsewatch_counts:period{age="1"}[4m59s] offset -5m)
            or on () last_over_time(step:parsewatch_counts:period{age="0"}[4m59s])
          )[10799s999ms:5m])
        # and the present one, less the part of the first that came before the window.
        or step:parsewatch_counts:period{age="0"} and timestamp(step:parsewatch_counts:period{age="0"}) > time() - time() % 300
        or label_replace(-1 * (step:parsewatch_counts:period{age="0"} offset 3h and timestamp(step:parsewatch_counts:period{age="0"} offset 3h) > time() - time() % 300 - 10800), "age", "before", "", "")
      ) > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 26h
    expr: |-
      sum without (age) (
        # The periods that ended in the window,
        sum_over_time(sum without (age) (
            last_over_time(step:parsewatch_counts:period{age="2"}[4m59s] offset -10m)
            or on () last_over_time(step:parsewatch_counts:period{age="1"}[4m59s] offset -5m)
            or on () last_over_time(step:parsewatch_counts:period{age="0"}[4m59s])
          )[93599s999ms:5m])
        # and the present one, less the part of the first that came before the window.
        or step:parsewatch_counts:period{age="0"} and timestamp(step:parsewatch_counts:period{age="0"}) > time() - time() % 300
        or label_replace(-1 * (step:parsewatch_counts:period{age="0"} offset 26h and timestamp(step:parsewatch_counts:period{age="0"} offset 26h) > time() - time() % 300 - 93600), "age", "before", "", "")
      ) > 0
  - record: step:parsewatch_objective:min
    expr: min by (cluster, namespace, job, step) (last_over_time(parsewatch_objective[5m]))
  - record: step:parsewatch_allowed_loss:ratio
    expr: |-
      clamp(1 - (step:parsewatch_objective:min or last_over_time(step:parsewatch_objective:min[26h:5m])), 1e-6, 1)
      # So that dropping the gauge by relabelling does not switch the page off.
      or on (cluster, namespace, job, step) 0.05 * group by (cluster, namespace, job, step) (step:parsewatch_counts:sum)
  - record: step:parsewatch_last_call:max
    expr: max by (cluster, namespace, job, step) (last_over_time(parsewatch_last_call_timestamp_seconds[5m]))
  - record: step:parsewatch_start:min
    expr: min by (cluster, namespace, job, step) (0 * last_over_time(parsewatch_max_silence_seconds[5m]) + ignoring (step)
      group_left () last_over_time(parsewatch_start_timestamp_seconds[5m]))
  - record: step:parsewatch_max_silence:max
    expr: max by (cluster, namespace, job, step) (last_over_time(parsewatch_max_silence_seconds[5m]))
  - record: job:parsewatch_last_incomplete:max
    expr: max by (cluster, namespace, job, reason) (last_over_time(parsewatch_last_incomplete_timestamp_seconds[5m])) > 0
  - record: rules:parsewatch_evaluated:time
    expr: vector(time())
  - record: job:parsewatch_last_unseen:max
    expr: |-
      time() * group by (cluster, namespace, job) (
        # It is back, and no rule ran in time to set its last counts aside.
        label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard") and on (of_run) last_over_time((
            0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
            or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
          )[26h:5m] offset 1ms) == 0 unless on (of_run) last_over_time((
            label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
            or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[27h]) + 0 and on (of_run) last_over_time((
                0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
              )[26h:5m]) == 1
          )[15m:5m] offset 1ms)
        # Relabelling drops its start time, or tells that from its counts.
        or parsewatch_answers_total offset 1m > 0 unless ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) last_over_time(parsewatch_start_timestamp_seconds[10m])
        # Two runs under one name were sampled within a second.
        or max_over_time(changes(parsewatch_start_timestamp_seconds[999ms])[2m:1s]) > 0
        # No rule ran for longer than the periods reach back, or for long enough to hide a restart or a first sight.
        or (last_over_time(parsewatch_start_timestamp_seconds[26h:5m]) or parsewatch_start_timestamp_seconds) and on () max_over_time(idelta(rules:parsewatch_evaluated:time[26h])[2m:15s]) > 600
        or changes(parsewatch_start_timestamp_seconds[15m]) > 0 and on () max_over_time(idelta(rules:parsewatch_evaluated:time[26h])[2m:15s]) > 330
        or (parsewatch_start_timestamp_seconds < time() - 3600 unless last_over_time(parsewatch_start_timestamp_seconds[10m] offset 15m)) and on () max_over_time(idelta(rules:parsewatch_evaluated:time[26h])[2m:15s]) > 120
      )
  - record: step:parsewatch_understood:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"})))
      and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) >= 0.5
  - record: step:parsewatch_speak:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})))
  - record: stage:parsewatch_kept:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="5m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})) and sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) and sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})))
  - record: rule:parsewatch_rule_tries:sum
    expr: sum by (cluster, namespace, job, step, rule) (parsewatch_rule_tries_total or last_over_time(parsewatch_rule_tries_total[6h:10m]))
      > 0
  - record: rule:parsewatch_rule_match:ratio
    expr: sum by (cluster, namespace, job, step, rule) (parsewatch_rule_matches_total or last_over_time(parsewatch_rule_matches_total[6h:10m]))
      / rule:parsewatch_rule_tries:sum
  - record: step:parsewatch_distance_spread:median1h
    expr: histogram_quantile(0.5, sum by (cluster, namespace, job, step, le) (rate(parsewatch_distance_spread_bucket[1h:5m])))
      >= 0
  - record: instance:parsewatch_counts:period
    expr: |-
      sum by (cluster, namespace, job, step, instance, shard, counter) ((sum without (term) (
            max by (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) (
              label_replace(last_over_time({__name__=~"parsewatch_(calls|items|uncounted_calls)_total", result!~"raised|cancelled"}[5m]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
              * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
              or last_over_time(instance:parsewatch_counts:last_seen{counter=~"calls|items|uncounted_calls", result!~"raised|cancelled"}[5m]) + 0
            )
            or label_replace(-1 * max by (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) (
                last_over_time((
                    label_replace(last_over_time({__name__=~"parsewatch_(calls|items|uncounted_calls)_total", result!~"raised|cancelled"}[5m]) > 0, "counter", "$1", "__name__", "parsewatch_(.*)_total")
                    * ignoring (of_run, counter, decision, error, field, model, outcome, prompt_version, recovered, result, rule, spread, stage, step, understood, exported_decision, exported_error, exported_field, exported_model, exported_outcome, exported_prompt_version, exported_recovered, exported_result, exported_rule, exported_spread, exported_stage, exported_step, exported_understood) group_left (of_run) label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                    or last_over_time(instance:parsewatch_counts:last_seen{counter=~"calls|items|uncounted_calls", result!~"raised|cancelled"}[27h]) + 0 and on (of_run) last_over_time((
                        0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                        or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                      )[26h:5m]) == 1
                  )[15m:5m] offset 1ms)
                or last_over_time(instance:parsewatch_counts:first_seen{counter=~"calls|items|uncounted_calls", result!~"raised|cancelled"}[10m] offset -5m) + 0
              ), "term", "before", "", "")
          ) > 0)
        * on (of_run) group_left (cluster, namespace, job, instance, shard) group by (of_run, cluster, namespace, job, instance, shard) (
          (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard") or on (of_run) last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
          # A series with nothing before began at zero, if we know what its run held then, or if the run is news.
          and on (of_run) (
            last_over_time((
                label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
                or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[27h]) + 0 and on (of_run) last_over_time((
                    0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                    or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
                  )[26h:5m]) == 1
              )[15m:5m] offset 1ms)
            or last_over_time(instance:parsewatch_counts:first_seen{counter="start"}[10m] offset -5m) + 0
            or (label_join(count_values without () ("of_run",
                  last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3900
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3900 and ignoring (step) last_over_time(parsewatch_last_unreadable_timestamp_seconds[5m]) > time() - 3900
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) and last_over_time(push_time_seconds[5m]) > time() - 3900
                ), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard")
              or last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0 > time() - 3900) unless on (of_run) last_over_time((
                0 * group by (of_run) (label_join(count_values without () ("of_run", min_over_time(parsewatch_start_timestamp_seconds[5m]) == max_over_time(parsewatch_start_timestamp_seconds[5m])), "of_run", " ", "of_run", "cluster", "namespace", "job", "instance", "shard"))
                or group by (of_run) (last_over_time(instance:parsewatch_counts:last_seen{counter="start"}[5m]) + 0)
              )[26h:5m] offset 1ms)
          ))) and on (cluster, namespace, job, step, instance, shard) last_over_time(parsewatch_items_total[5m])
  - record: instance:parsewatch_items_per_call:ratio1h
    expr: sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="items"}[4m59s])[1h:5m])
      or 0 * sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m])) / (sum without
      (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m]))
      > 0)
