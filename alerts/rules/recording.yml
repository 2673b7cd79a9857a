# Written by `parsewatch export`. It needs no editing: each step's expectations are declared in its code.
groups:
- name: parsewatch.recording
  interval: 30s
  rules:
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: answers
    expr: |-
      sum by (cluster, namespace, job, step, outcome, understood, model, prompt_version) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_answers_total and ignoring (step, outcome, understood, model, prompt_version) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_answers_total[5m]) unless ignoring (step, outcome, understood, model, prompt_version) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_answers_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_answers_total and ignoring (step, outcome, understood, model, prompt_version) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_answers_total[5m]) and ignoring (step, outcome, understood, model, prompt_version) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_answers_total and timestamp(parsewatch_answers_total) >= ignoring (step, outcome, understood, model, prompt_version) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, outcome, understood, model, prompt_version) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, outcome, understood, model, prompt_version) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_answers_total and timestamp(parsewatch_answers_total) >= ignoring (step, outcome, understood, model, prompt_version) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, outcome, understood, model, prompt_version) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: unreadable_answers
    expr: |-
      sum by (cluster, namespace, job, step, recovered) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_unreadable_answers_total and ignoring (step, recovered) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_unreadable_answers_total[5m]) unless ignoring (step, recovered) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_unreadable_answers_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_unreadable_answers_total and ignoring (step, recovered) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_unreadable_answers_total[5m]) and ignoring (step, recovered) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_unreadable_answers_total and timestamp(parsewatch_unreadable_answers_total) >= ignoring (step, recovered) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, recovered) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, recovered) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_unreadable_answers_total and timestamp(parsewatch_unreadable_answers_total) >= ignoring (step, recovered) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, recovered) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: nothing_kept
    expr: |-
      sum by (cluster, namespace, job, step, stage) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_nothing_kept_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_nothing_kept_total[5m]) unless ignoring (step, stage) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_nothing_kept_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_nothing_kept_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_nothing_kept_total[5m]) and ignoring (step, stage) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_nothing_kept_total and timestamp(parsewatch_nothing_kept_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, stage) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, stage) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_nothing_kept_total and timestamp(parsewatch_nothing_kept_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, stage) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: field_errors
    expr: |-
      sum by (cluster, namespace, job, step, field, error) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_field_errors_total and ignoring (step, field, error) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_field_errors_total[5m]) unless ignoring (step, field, error) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_field_errors_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_field_errors_total and ignoring (step, field, error) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_field_errors_total[5m]) and ignoring (step, field, error) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_field_errors_total and timestamp(parsewatch_field_errors_total) >= ignoring (step, field, error) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, field, error) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, field, error) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_field_errors_total and timestamp(parsewatch_field_errors_total) >= ignoring (step, field, error) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, field, error) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: requests
    expr: |-
      sum by (cluster, namespace, job, step) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_requests_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_requests_total[5m]) unless ignoring (step) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_requests_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_requests_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_requests_total[5m]) and ignoring (step) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_requests_total and timestamp(parsewatch_requests_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_requests_total and timestamp(parsewatch_requests_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: amplified_calls
    expr: |-
      sum by (cluster, namespace, job, step) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_amplified_calls_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_amplified_calls_total[5m]) unless ignoring (step) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_amplified_calls_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_amplified_calls_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_amplified_calls_total[5m]) and ignoring (step) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_amplified_calls_total and timestamp(parsewatch_amplified_calls_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_amplified_calls_total and timestamp(parsewatch_amplified_calls_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: raised_after_understood
    expr: |-
      sum by (cluster, namespace, job, step) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_raised_after_understood_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_raised_after_understood_total[5m]) unless ignoring (step) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_raised_after_understood_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_raised_after_understood_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_raised_after_understood_total[5m]) and ignoring (step) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_raised_after_understood_total and timestamp(parsewatch_raised_after_understood_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_raised_after_understood_total and timestamp(parsewatch_raised_after_understood_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: stage_in
    expr: |-
      sum by (cluster, namespace, job, step, stage) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_stage_in_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_stage_in_total[5m]) unless ignoring (step, stage) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_stage_in_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_stage_in_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_stage_in_total[5m]) and ignoring (step, stage) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_stage_in_total and timestamp(parsewatch_stage_in_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, stage) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, stage) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_stage_in_total and timestamp(parsewatch_stage_in_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, stage) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: stage_out
    expr: |-
      sum by (cluster, namespace, job, step, stage) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_stage_out_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_stage_out_total[5m]) unless ignoring (step, stage) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_stage_out_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_stage_out_total and ignoring (step, stage) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_stage_out_total[5m]) and ignoring (step, stage) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_stage_out_total and timestamp(parsewatch_stage_out_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, stage) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, stage) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_stage_out_total and timestamp(parsewatch_stage_out_total) >= ignoring (step, stage) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, stage) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: decisions
    expr: |-
      sum by (cluster, namespace, job, step, decision) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_decisions_total and ignoring (step, decision) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_decisions_total[5m]) unless ignoring (step, decision) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_decisions_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_decisions_total and ignoring (step, decision) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_decisions_total[5m]) and ignoring (step, decision) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_decisions_total and timestamp(parsewatch_decisions_total) >= ignoring (step, decision) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, decision) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, decision) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_decisions_total and timestamp(parsewatch_decisions_total) >= ignoring (step, decision) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, decision) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: distance_queries
    expr: |-
      sum by (cluster, namespace, job, step, spread) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_distance_queries_total and ignoring (step, spread) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_distance_queries_total[5m]) unless ignoring (step, spread) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_distance_queries_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_distance_queries_total and ignoring (step, spread) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_distance_queries_total[5m]) and ignoring (step, spread) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_distance_queries_total and timestamp(parsewatch_distance_queries_total) >= ignoring (step, spread) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, spread) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, spread) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_distance_queries_total and timestamp(parsewatch_distance_queries_total) >= ignoring (step, spread) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, spread) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: display_cleaned
    expr: |-
      sum by (cluster, namespace, job, step) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_display_cleaned_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_display_cleaned_total[5m]) unless ignoring (step) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_display_cleaned_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_display_cleaned_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_display_cleaned_total[5m]) and ignoring (step) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_display_cleaned_total and timestamp(parsewatch_display_cleaned_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_display_cleaned_total and timestamp(parsewatch_display_cleaned_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:gain5m
    labels:
      counter: calls
    expr: |-
      sum by (cluster, namespace, job, step, result) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_calls_total and ignoring (step, result) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_calls_total[5m]) unless ignoring (step, result) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_calls_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_calls_total and ignoring (step, result) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_calls_total[5m]) and ignoring (step, result) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_calls_total and timestamp(parsewatch_calls_total) >= ignoring (step, result) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step, result) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step, result) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_calls_total and timestamp(parsewatch_calls_total) >= ignoring (step, result) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step, result) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: step:parsewatch_counts:sum
    labels:
      window: 5m
    expr: step:parsewatch_counts:gain5m > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 30m
    expr: sum_over_time(step:parsewatch_counts:gain5m[30m:5m]) > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 3h
    expr: sum_over_time(step:parsewatch_counts:gain5m[3h:5m]) > 0
  - record: step:parsewatch_counts:sum
    labels:
      window: 26h
    expr: sum_over_time(step:parsewatch_counts:gain5m[26h:5m]) > 0
  - record: step:parsewatch_objective:min
    expr: min by (cluster, namespace, job, step) (last_over_time(parsewatch_objective[5m]))
  - record: step:parsewatch_allowed_loss:ratio
    expr: |-
      clamp(1 - (step:parsewatch_objective:min or last_over_time(step:parsewatch_objective:min[26h:5m])), 1e-6, 1)
      # So that dropping the gauge by relabelling does not switch the page off.
      or 0.05 * group by (cluster, namespace, job, step) (step:parsewatch_counts:sum)
  - record: step:parsewatch_last_call:max
    expr: max by (cluster, namespace, job, step) (last_over_time(parsewatch_last_call_timestamp_seconds[5m]))
  - record: step:parsewatch_start:min
    expr: min by (cluster, namespace, job, step) (0 * last_over_time(parsewatch_max_silence_seconds[5m]) + ignoring (step)
      group_left () last_over_time(parsewatch_start_timestamp_seconds[5m]))
  - record: step:parsewatch_max_silence:max
    expr: max by (cluster, namespace, job, step) (last_over_time(parsewatch_max_silence_seconds[5m]))
  - record: job:parsewatch_last_incomplete:max
    expr: max by (cluster, namespace, job, reason) (last_over_time(parsewatch_last_incomplete_timestamp_seconds[5m])) > 0
  - record: step:parsewatch_understood:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"}))
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="true", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"})))
      and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood=~"true|false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}))) >= 0.5
  - record: step:parsewatch_speak:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"}))
        or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="5m"})))
  - record: stage:parsewatch_kept:ratio
    expr: |-
      (((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="5m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})) and sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"}) >= 100
        or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) and sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) >= 100
        or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))
        or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="5m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="5m"})))
  - record: rule:parsewatch_rule_tries:sum
    expr: sum by (cluster, namespace, job, step, rule) (parsewatch_rule_tries_total or last_over_time(parsewatch_rule_tries_total[6h:10m]))
      > 0
  - record: rule:parsewatch_rule_match:ratio
    expr: sum by (cluster, namespace, job, step, rule) (parsewatch_rule_matches_total or last_over_time(parsewatch_rule_matches_total[6h:10m]))
      / rule:parsewatch_rule_tries:sum
  - record: step:parsewatch_distance_spread:median1h
    expr: histogram_quantile(0.5, sum by (cluster, namespace, job, step, le) (rate(parsewatch_distance_spread_bucket[1h:5m])))
      >= 0
  - record: instance:parsewatch_counts:gain5m
    labels:
      counter: counted_calls
    expr: |-
      sum by (cluster, namespace, job, step, instance, shard) ((
          # What a series has added to its value of five minutes ago, in the run that it had then.
          ((last_over_time((parsewatch_calls_total{result!~"raised|cancelled"} and ignoring (step, result) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
              or last_over_time(parsewatch_calls_total{result!~"raised|cancelled"}[5m]) unless ignoring (step, result) (
                (
                  last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                  or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
                )
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
              ))
            - last_over_time(parsewatch_calls_total{result!~"raised|cancelled"}[15m] offset 5m)) >= 0
          # All of a series that began since then: in a run that has ended, or in the only one.
          or last_over_time((parsewatch_calls_total{result!~"raised|cancelled"} and ignoring (step, result) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
          or last_over_time(parsewatch_calls_total{result!~"raised|cancelled"}[5m]) and ignoring (step, result) (
            last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            or (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
          )
          # All of each run that came and went since then.
          or last_over_time((
              (parsewatch_calls_total{result!~"raised|cancelled"} and timestamp(parsewatch_calls_total{result!~"raised|cancelled"}) >= ignoring (step, result) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
              * ignoring (run, step, result) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
            )[5m:30s])
          and ignoring (run, step, result) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
          # All of the run after a restart.
          or label_replace(
            (parsewatch_calls_total{result!~"raised|cancelled"} and timestamp(parsewatch_calls_total{result!~"raised|cancelled"}) >= ignoring (step, result) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            and ignoring (step, result) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
                (
                  last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                  or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
                )
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
              )),
            "run", "new", "", "")
        ) or -1 * (
          # What a series has added to its value of five minutes ago, in the run that it had then.
          ((last_over_time((parsewatch_uncounted_calls_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
              or last_over_time(parsewatch_uncounted_calls_total[5m]) unless ignoring (step) (
                (
                  last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                  or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
                )
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
              ))
            - last_over_time(parsewatch_uncounted_calls_total[15m] offset 5m)) >= 0
          # All of a series that began since then: in a run that has ended, or in the only one.
          or last_over_time((parsewatch_uncounted_calls_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
          or last_over_time(parsewatch_uncounted_calls_total[5m]) and ignoring (step) (
            last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            or (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
          )
          # All of each run that came and went since then.
          or last_over_time((
              (parsewatch_uncounted_calls_total and timestamp(parsewatch_uncounted_calls_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
              * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
            )[5m:30s])
          and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
          # All of the run after a restart.
          or label_replace(
            (parsewatch_uncounted_calls_total and timestamp(parsewatch_uncounted_calls_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
                (
                  last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                  or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                  or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
                )
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
                unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
              )),
            "run", "new", "", "")
        ))
      and on (cluster, namespace, job, step, instance, shard) last_over_time(parsewatch_items_total[5m])
  - record: instance:parsewatch_counts:gain5m
    labels:
      counter: items
    expr: |-
      sum by (cluster, namespace, job, step, instance, shard) (
        # What a series has added to its value of five minutes ago, in the run that it had then.
        ((last_over_time((parsewatch_items_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
            or last_over_time(parsewatch_items_total[5m]) unless ignoring (step) (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            ))
          - last_over_time(parsewatch_items_total[15m] offset 5m)) >= 0
        # All of a series that began since then: in a run that has ended, or in the only one.
        or last_over_time((parsewatch_items_total and ignoring (step) parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))[5m:30s])
        or last_over_time(parsewatch_items_total[5m]) and ignoring (step) (
          last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
          or (
            (
              last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
              or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
              or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
            )
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
            unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
          ) unless changes(parsewatch_start_timestamp_seconds[10m]) > 0
        )
        # All of each run that came and went since then.
        or last_over_time((
            (parsewatch_items_total and timestamp(parsewatch_items_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
            * ignoring (run, step) group_left (run) count_values without () ("run", parsewatch_start_timestamp_seconds != last_over_time(parsewatch_start_timestamp_seconds[5m] @ end()) unless parsewatch_start_timestamp_seconds == last_over_time(parsewatch_start_timestamp_seconds[15m] @ end() offset 5m))
          )[5m:30s])
        and ignoring (run, step) (last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m) or min_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600)
        # All of the run after a restart.
        or label_replace(
          (parsewatch_items_total and timestamp(parsewatch_items_total) >= ignoring (step) group_left () (timestamp(parsewatch_start_timestamp_seconds) - 2))
          and ignoring (step) (changes(parsewatch_start_timestamp_seconds[10m]) > 0 and (
              (
                last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 3600
                or last_over_time(parsewatch_start_timestamp_seconds[5m]) > time() - 12 * 3600 and ignoring (step) parsewatch_last_unreadable_timestamp_seconds > time() - 3600
                or parsewatch_start_timestamp_seconds and push_time_seconds > time() - 3600
              )
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[15m] offset 5m)
              unless last_over_time(parsewatch_start_timestamp_seconds[5m]) == last_over_time(parsewatch_start_timestamp_seconds[1d:15m] offset 5m)
            )),
          "run", "new", "", "")
      )
  - record: instance:parsewatch_items_per_call:ratio1h
    expr: sum without (counter) (sum_over_time(instance:parsewatch_counts:gain5m{counter="items"}[1h:5m])) / (sum without
      (counter) (sum_over_time(instance:parsewatch_counts:gain5m{counter="counted_calls"}[1h:5m])) > 0)
