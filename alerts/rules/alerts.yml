# Written by `parsewatch export`. It needs no editing: each step's expectations are declared in its code.
groups:
- name: parsewatch.alerts
  interval: 30s
  rules:
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: lost
    expr: |-
      (
        # Harm that chance does not explain: in the last five minutes, unless nearly all in one and answers have come since,
        (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 7 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})))
          > 8 / (7 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) >= 5
          unless (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) - max_over_time(sum by (cluster, namespace, job, step) (parsewatch_unreadable_answers_total{recovered="false"} - parsewatch_unreadable_answers_total{recovered="false"} offset 75s >= 0)[5m:15s]) <= 2 + sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) * 1.5 * max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) and sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 2m >= 0) > 0)
          # or for longer, unless that is the echo of an incident that is over, or of one burst in traffic that goes on.
          or (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 7 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
            > 4 / (3 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) >= 5
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 5 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})))
            > 2.5 / (1.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) >= 5)
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) > 2.5 / (1.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) >= 5 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"})
          unless (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) - max_over_time(sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"})[30m:1m]) < 3 and sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 1m >= 0) > 0))
        # It is no blip: it was there two minutes ago, and the last minute was not well.
        and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"} offset 2m) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"} offset 2m) > 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))
        unless (sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 1m >= 0) > 0 and sum by (cluster, namespace, job, step) (parsewatch_unreadable_answers_total{recovered="false"} - parsewatch_unreadable_answers_total{recovered="false"} offset 1m >= 0) / sum by (cluster, namespace, job, step) (parsewatch_answers_total - parsewatch_answers_total offset 1m >= 0) <= 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)))
      ) or 0 * (
        # A steady loss has its lucky spells. So health has to last, or to follow something far worse.
        (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) <= 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 1.5 * clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) <= 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))
            or 1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > (1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))[3h:5m])) + 7 * sqrt(abs((1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))[3h:5m])) * (1 - (1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))[3h:5m]))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) >= 6) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"}))[3h:2m]) >= 0.9)
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) <= 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / 3
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="26h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) <= 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) >= 10) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))[26h:20m]) >= 0.6
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}) >= 5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))[26h:20m]) >= 0.9)
          unless sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 1.5 * clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
          # No more answers come.
          or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) unless sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))
        # A longer window hides a loss that has just begun.
        unless (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="5m"})) > 1.5 / (0.5 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="5m"}) >= 3)
      )
  - alert: ParsewatchUnreadableAnswers
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"lost"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"lost"}[6d]))
      > 0 and on (cluster, namespace, job, step) sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers",
      window="26h"})
    labels:
      severity: critical
    annotations:
      summary: Step {{ $labels.step }} cannot read its model's answers.
      description: '{{ $where := printf "cluster=%q, namespace=%q, job=%q, step=%q" $labels.cluster $labels.namespace $labels.job
        $labels.step }}{{ range printf `sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="unreadable_answers", recovered="false",
        window=~".+"}) and topk(1, sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="unreadable_answers", recovered="false",
        window=~"5m"}) / (sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="answers", window=~"5m"}) + 2.0) or sum
        by (window) (step:parsewatch_counts:sum{%[1]s, counter="unreadable_answers", recovered="false", window=~"30m"}) /
        (sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="answers", window=~"30m"}) + 2.1) or sum by (window) (step:parsewatch_counts:sum{%[1]s,
        counter="unreadable_answers", recovered="false", window=~"3h"}) / (sum by (window) (step:parsewatch_counts:sum{%[1]s,
        counter="answers", window=~"3h"}) + 2.2))` $where | query }}{{ $window := .Labels.window }}{{ printf "%.0f" .Value
        }} of {{ range printf `sum(step:parsewatch_counts:sum{%s, counter="answers", window=%q})` $where $window | query }}{{
        printf "%.0f" .Value }}{{ end }} answers of step {{ $labels.step }} were lost in the last {{ $window }}.{{ range $place,
        $_ := printf `sort_desc(topk(3, sum by (outcome, model, prompt_version) (step:parsewatch_counts:sum{%s, counter="answers",
        understood="false", window=%q})))` $where $window | query }}{{ if $place }};{{ else }} Top causes:{{ end }} {{ printf
        "%.0f" .Value }} {{ .Labels.outcome }} (model {{ .Labels.model }}{{ if ne .Labels.prompt_version "unknown" }}, prompt
        {{ .Labels.prompt_version }}{{ end }}){{ end }}.{{ range printf `sort_desc(topk(1, sum by (outcome) (step:parsewatch_counts:sum{%s,
        counter="answers", understood="false", window=%q})))` $where $window | query }} First: {{ if eq .Labels.outcome "truncated"
        }}Raise the token cap or send less input.{{ end }}{{ if eq .Labels.outcome "unbalanced_json" }}Check for a cut-off,
        and raise the token cap or turn on structured output.{{ end }}{{ if eq .Labels.outcome "malformed_json" }}Turn on
        the provider''s structured output.{{ end }}{{ if eq .Labels.outcome "no_json_found" }}Turn on structured output, and
        tell the model what to write when it finds nothing.{{ end }}{{ if eq .Labels.outcome "missing_key" }}Make the prompt
        and the schema name the same keys.{{ end }}{{ if eq .Labels.outcome "schema_mismatch" }}Find the failing field, and
        make the prompt and the schema agree on it.{{ end }}{{ if eq .Labels.outcome "ambiguous_json" }}Take the example out
        of the prompt.{{ end }}{{ if eq .Labels.outcome "parser_failed" }}Fix your parser. See parser= in the log for the
        line that failed.{{ end }}{{ if eq .Labels.outcome "empty_response" }}Check that the input is not empty, and that
        reasoning does not use up the token cap.{{ end }}{{ if eq .Labels.outcome "refused" }}Look at the inputs; a retry
        seldom helps.{{ end }}{{ if eq .Labels.outcome "filtered" }}Look at the inputs; a retry seldom helps.{{ end }}{{ if
        eq .Labels.outcome "oversized" }}Set a token cap; the model is looping.{{ end }}{{ if eq .Labels.outcome "timeout"
        }}Check the provider''s status page and your deadline.{{ end }}{{ if eq .Labels.outcome "provider_error" }}Check the
        provider''s status page, your quota and your key.{{ end }}{{ if eq .Labels.outcome "other_error" }}Look at the exception
        that the step raises or swallows.{{ end }}{{ end }}{{ else }}Until recently, {{ $value | humanizePercentage }} of
        the answers of step {{ $labels.step }} were lost.{{ end }}'
      runbook_url: alerts/runbooks/ParsewatchUnreadableAnswers.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: nothing_kept
    expr: |-
      (
        # Harm that chance does not explain: in the last five minutes, unless nearly all in one and answers have come since,
        (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 7 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})))
          > 0.4 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) >= 5
          unless (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) - max_over_time(sum by (cluster, namespace, job, step) (parsewatch_nothing_kept_total - parsewatch_nothing_kept_total offset 75s >= 0)[5m:15s]) <= 2 + sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"}) * 1.5 * max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) and sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 2m >= 0) > 0)
          # or for longer, unless that is the echo of an incident that is over, or of one burst in traffic that goes on.
          or (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 7 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})))
            > 0.4 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) >= 5
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) + 5 * sqrt(abs(max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) * (1 - max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})))
            > 0.4 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) >= 5)
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"}))) > 0.4
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}) >= clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
            or (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"}))) >= 5 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"})
          unless (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) - max_over_time(sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"})[30m:1m]) < 3 and sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 1m >= 0) > 0))
        # It is no blip: it was there two minutes ago, and the last minute was not well.
        and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"} offset 2m) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"} offset 2m) > 0.25
        unless (sum by (cluster, namespace, job, step) (parsewatch_answers_total{understood="true"} - parsewatch_answers_total{understood="true"} offset 1m >= 0) > 0 and sum by (cluster, namespace, job, step) (parsewatch_nothing_kept_total - parsewatch_nothing_kept_total offset 1m >= 0) / sum by (cluster, namespace, job, step) (parsewatch_answers_total - parsewatch_answers_total offset 1m >= 0) <= 0.25)
      ) or 0 * (
        # A steady loss has its lucky spells. So health has to last, or to follow something far worse.
        (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) <= 0.25 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}) >= 1.5 * clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) <= 0.25
            or 1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})) > (1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}))[3h:5m])) + 7 * sqrt(abs((1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}))[3h:5m])) * (1 - (1 - max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="30m"}) >= 1) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}))[3h:5m]))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"})))
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) >= 6) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"}))[3h:2m]) >= 0.9)
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"})) <= 0.25 / 3
          and (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="26h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="26h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="26h"})) <= 0.25
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) >= 10) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"}))[26h:20m]) >= 0.6
            or max_over_time(((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="3h"}) >= 5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"}))[26h:20m]) >= 0.9)
          unless sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="30m"}) >= 1.5 * clamp_min(1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio), 20)
          # No more answers come.
          or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="26h"}) unless sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="3h"}))
        # A longer window hides a loss that has just begun.
        unless (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window="5m"})) > 0.25 and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="nothing_kept", window="5m"}) >= 3)
      )
  - alert: ParsewatchNothingKept
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"nothing_kept"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"nothing_kept"}[6d]))
      > 0 and on (cluster, namespace, job, step) sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers",
      outcome=~"ok|repaired|all_candidates_invalid|unverified", window="26h"})
    labels:
      severity: critical
    annotations:
      summary: Step {{ $labels.step }} reads its model's answers and keeps nothing of them.
      description: '{{ $where := printf "cluster=%q, namespace=%q, job=%q, step=%q" $labels.cluster $labels.namespace $labels.job
        $labels.step }}{{ range printf `sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="nothing_kept", window=~".+"})
        and topk(1, sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="nothing_kept", window=~"5m"}) / (sum by (window)
        (step:parsewatch_counts:sum{%[1]s, counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window=~"5m"})
        + 2.0) or sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="nothing_kept", window=~"30m"}) / (sum by (window)
        (step:parsewatch_counts:sum{%[1]s, counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window=~"30m"})
        + 2.1) or sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="nothing_kept", window=~"3h"}) / (sum by (window)
        (step:parsewatch_counts:sum{%[1]s, counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window=~"3h"})
        + 2.2))` $where | query }}{{ $window := .Labels.window }}{{ printf "%.0f" .Value }} of {{ range printf `sum(step:parsewatch_counts:sum{%s,
        counter="answers", outcome=~"ok|repaired|all_candidates_invalid|unverified", window=%q})` $where $window | query }}{{
        printf "%.0f" .Value }}{{ end }} readable answers of step {{ $labels.step }} gave nothing in the last {{ $window }}.{{
        range $place, $_ := printf `sort_desc(topk(3, sum by (stage) (step:parsewatch_counts:sum{%s, counter="nothing_kept",
        window=%q})))` $where $window | query }}{{ if $place }};{{ else }} By stage:{{ end }} {{ printf "%.0f" .Value }} at
        {{ .Labels.stage }}{{ end }}. First: for validation, fix the failing field on the dashboard; for your parser, look
        for a new fence or key.{{ else }}Until recently, {{ $value | humanizePercentage }} of the readable answers of step
        {{ $labels.step }} gave nothing.{{ end }}'
      runbook_url: alerts/runbooks/ParsewatchNothingKept.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: over_budget
    expr: |-
      (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="26h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) > (max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) / 2) + 5 * sqrt(abs((max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) / 2) * (1 - (max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) / 2)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})))
        > max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) and (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="26h"}) >= 2 or max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) <= 1e-6)
        and sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="30m"})
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="26h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"})) <= 0.8 * max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)
        # A job's next run was clean.
        or (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) >= sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) / 2 unless sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="unreadable_answers", recovered="false", window="3h"}))
      )
  - alert: ParsewatchAnswerLost
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"over_budget"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"over_budget"}[8d:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: Step {{ $labels.step }} loses more answers than its objective allows.
      description: '{{ $where := printf "cluster=%q, namespace=%q, job=%q, step=%q" $labels.cluster $labels.namespace $labels.job
        $labels.step }}{{ range printf `sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="unreadable_answers", recovered="false",
        window=~".+"}) and topk(1, sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="unreadable_answers", recovered="false",
        window=~"26h"}) / (sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="answers", window=~"26h"}) + 2.0))`
        $where | query }}{{ $window := .Labels.window }}{{ printf "%.0f" .Value }} of {{ range printf `sum(step:parsewatch_counts:sum{%s,
        counter="answers", window=%q})` $where $window | query }}{{ printf "%.0f" .Value }}{{ end }} answers of step {{ $labels.step
        }} were lost in the last {{ $window }}.{{ range $place, $_ := printf `sort_desc(topk(3, sum by (outcome, model, prompt_version)
        (step:parsewatch_counts:sum{%s, counter="answers", understood="false", window=%q})))` $where $window | query }}{{
        if $place }};{{ else }} Top causes:{{ end }} {{ printf "%.0f" .Value }} {{ .Labels.outcome }} (model {{ .Labels.model
        }}{{ if ne .Labels.prompt_version "unknown" }}, prompt {{ .Labels.prompt_version }}{{ end }}){{ end }}.{{ range printf
        `sort_desc(topk(1, sum by (outcome) (step:parsewatch_counts:sum{%s, counter="answers", understood="false", window=%q})))`
        $where $window | query }} First: {{ if eq .Labels.outcome "truncated" }}Raise the token cap or send less input.{{
        end }}{{ if eq .Labels.outcome "unbalanced_json" }}Check for a cut-off, and raise the token cap or turn on structured
        output.{{ end }}{{ if eq .Labels.outcome "malformed_json" }}Turn on the provider''s structured output.{{ end }}{{
        if eq .Labels.outcome "no_json_found" }}Turn on structured output, and tell the model what to write when it finds
        nothing.{{ end }}{{ if eq .Labels.outcome "missing_key" }}Make the prompt and the schema name the same keys.{{ end
        }}{{ if eq .Labels.outcome "schema_mismatch" }}Find the failing field, and make the prompt and the schema agree on
        it.{{ end }}{{ if eq .Labels.outcome "ambiguous_json" }}Take the example out of the prompt.{{ end }}{{ if eq .Labels.outcome
        "parser_failed" }}Fix your parser. See parser= in the log for the line that failed.{{ end }}{{ if eq .Labels.outcome
        "empty_response" }}Check that the input is not empty, and that reasoning does not use up the token cap.{{ end }}{{
        if eq .Labels.outcome "refused" }}Look at the inputs; a retry seldom helps.{{ end }}{{ if eq .Labels.outcome "filtered"
        }}Look at the inputs; a retry seldom helps.{{ end }}{{ if eq .Labels.outcome "oversized" }}Set a token cap; the model
        is looping.{{ end }}{{ if eq .Labels.outcome "timeout" }}Check the provider''s status page and your deadline.{{ end
        }}{{ if eq .Labels.outcome "provider_error" }}Check the provider''s status page, your quota and your key.{{ end }}{{
        if eq .Labels.outcome "other_error" }}Look at the exception that the step raises or swallows.{{ end }}{{ end }}{{
        else }}Until recently, {{ $value | humanizePercentage }} of the answers of step {{ $labels.step }} were lost.{{ end
        }}'
      runbook_url: alerts/runbooks/ParsewatchAnswerLost.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 4m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: bad_version
    expr: |-
      (
        ((((sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) + 6 * sqrt(abs((((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) * (1 - (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
            > 4 / (3 + 1 / (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))) and sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) >= 5 and (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) >= 20)
          or (((sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"})) > (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) + 6 * sqrt(abs((((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)) * (1 - (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"})))
            > 4 / (3 + 1 / (((-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) + 4) / (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) > on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio) or 0 * (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) + on (cluster, namespace, job, step) group_left () max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio))) and sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) >= 5 and (-sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}) + on (cluster, namespace, job, step) group_left () sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) >= 20))
        and ((sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > on (cluster, namespace, job, step) group_left () (4 / (3 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)))
        # A request that brought no answer names no model, and is no version of its own.
        unless (sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", model="unknown", window="3h"}) and on (cluster, namespace, job, step, prompt_version) sum by (cluster, namespace, job, step, prompt_version) (step:parsewatch_counts:sum{counter="answers", model!="unknown", window="3h"}))
      ) or 0 * (
        (((sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="30m"}) or 0 * sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"})) and sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 40
          or ((sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", understood="false", window="3h"}) or 0 * sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step, model, prompt_version) (step:parsewatch_counts:sum{counter="answers", window="3h"}))) <= on (cluster, namespace, job, step) group_left () (2 / (1 + 1 / max by (cluster, namespace, job, step) (step:parsewatch_allowed_loss:ratio)))
      )
  - alert: ParsewatchBadVersion
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"bad_version"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"bad_version"}[3h]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: One model or prompt version of step {{ $labels.step }} is far worse than the others.
      description: '{{ $where := printf "cluster=%q, namespace=%q, job=%q, step=%q, model=%q, prompt_version=%q" $labels.cluster
        $labels.namespace $labels.job $labels.step $labels.model $labels.prompt_version }}{{ range printf `sum by (window)
        (step:parsewatch_counts:sum{%[1]s, counter="answers", understood="false", window=~".+"}) and topk(1, sum by (window)
        (step:parsewatch_counts:sum{%[1]s, counter="answers", understood="false", window=~"30m"}) / (sum by (window) (step:parsewatch_counts:sum{%[1]s,
        counter="answers", window=~"30m"}) + 2.0) or sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="answers",
        understood="false", window=~"3h"}) / (sum by (window) (step:parsewatch_counts:sum{%[1]s, counter="answers", window=~"3h"})
        + 2.1))` $where | query }}{{ $window := .Labels.window }}{{ printf "%.0f" .Value }} of {{ range printf `sum(step:parsewatch_counts:sum{%s,
        counter="answers", window=%q})` $where $window | query }}{{ printf "%.0f" .Value }}{{ end }} answers of step {{ $labels.step
        }} from model {{ $labels.model }}, prompt {{ $labels.prompt_version }} were unreadable in the last {{ $window }}.{{
        range $place, $_ := printf `sort_desc(topk(3, sum by (outcome) (step:parsewatch_counts:sum{%s, counter="answers",
        understood="false", window=%q})))` $where $window | query }}{{ if $place }};{{ else }} Top causes:{{ end }} {{ printf
        "%.0f" .Value }} {{ .Labels.outcome }}{{ end }}. Its siblings do far better. First: roll it back.{{ else }}Until recently,
        {{ $value | humanizePercentage }} of the answers of step {{ $labels.step }} from model {{ $labels.model }}, prompt
        {{ $labels.prompt_version }} were unreadable.{{ end }}'
      runbook_url: alerts/runbooks/ParsewatchBadVersion.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: dropped
    expr: |-
      (
        (
          (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))) > (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05) + 4 * sqrt(abs((1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05) * (1 - (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))))
          and (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))) * (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) >= 5
          or (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))) > (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05) + 4 * sqrt(abs((1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05) * (1 - (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))))
          and (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))) * (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) >= 5
        ) and (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))) > (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)
      ) or 0 * (
        (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))) <= (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)
        or (1 - (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})))) > (1 - (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)) + 2 * sqrt(abs((1 - (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)) * (1 - (1 - (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05))) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))))
      )
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: dropped_all
    expr: |-
      (
        1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) == 1 and sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) >= 50 and (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) >= 20 unless (1 - min by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="low"}[3h:5m]) or parsewatch_expected_kept{bound="low"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", stage=~"validation|parser", window="3h"}) + 0.05)
      ) or 0 * (
        sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"})
      )
  - alert: ParsewatchEntriesDropped
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"dropped|dropped_all"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"dropped|dropped_all"}[26h:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: A stage of step {{ $labels.step }} keeps less, or more, than it should.
      description: Stage {{ $labels.stage }} of step {{ $labels.step }} drops {{ $value | humanizePercentage }} of its input.
      runbook_url: alerts/runbooks/ParsewatchEntriesDropped.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: kept
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) > max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"}) + 4 * sqrt(abs(max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"}) * (1 - max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))))
          and ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) * (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) >= 5
          or ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) > max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"}) + 4 * sqrt(abs(max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"}) * (1 - max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}))))
          and ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) * (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) >= 5
        ) and ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) > max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})
      ) or 0 * (
        ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="3h"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="3h"})) <= max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})
        or (1 - ((sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_out", window="30m"}) or 0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"})) / sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))) > (1 - max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})) + 2 * sqrt(abs((1 - max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"})) * (1 - (1 - max by (cluster, namespace, job, step, stage) (last_over_time(parsewatch_expected_kept{bound="high"}[3h:5m]) or parsewatch_expected_kept{bound="high"}))) / (0 * sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) + on (cluster, namespace, job, step) group_left () (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) < sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}) or sum by (cluster, namespace, job, step, stage) (step:parsewatch_counts:sum{counter="stage_in", window="30m"}))))
      )
  - alert: ParsewatchEntriesDropped
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"kept"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"kept"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: keeps_too_much
    annotations:
      summary: A stage of step {{ $labels.step }} keeps less, or more, than it should.
      description: Stage {{ $labels.stage }} of step {{ $labels.step }} keeps {{ $value | humanizePercentage }} of its input,
        more than it declares.
      runbook_url: alerts/runbooks/ParsewatchEntriesDropped.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: empty
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35) + 4 * sqrt(abs((((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35) * (1 - (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) > (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35) + 4 * sqrt(abs((((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35) * (1 - (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) <= (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > (1 - (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)) + 2 * sqrt(abs((1 - (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35)) * (1 - (1 - (((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="30m"}) or sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", outcome=~"empty_result|unexplained_empty", window="26h"}) or 0 * (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) / (sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="26h"}) - sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 50)) + 0.35))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
      )
  - alert: ParsewatchLowYield
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"empty"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"empty"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: empty_results_jumped
    annotations:
      summary: Step {{ $labels.step }} yields less than it should.
      description: '{{ $value | humanizePercentage }} of the results of step {{ $labels.step }} are empty, far more than over
        the last day.'
      runbook_url: alerts/runbooks/ParsewatchLowYield.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: unexplained
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.5
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) <= 0.5
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{outcome="unexplained_empty", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}))) > (1 - 0.5) + 2 * sqrt(abs((1 - 0.5) * (1 - (1 - 0.5)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
      )
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: empty_parses
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.5
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) <= 0.5
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="empty_parses", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}))) > (1 - 0.5) + 2 * sqrt(abs((1 - 0.5) * (1 - (1 - 0.5)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
      )
  - alert: ParsewatchLowYield
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"unexplained|empty_parses"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"unexplained|empty_parses"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: unexplained_empty
    annotations:
      summary: Step {{ $labels.step }} yields less than it should.
      description: '{{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} return nothing, and no answer
        was seen that explains it.'
      runbook_url: alerts/runbooks/ParsewatchLowYield.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - alert: ParsewatchLowYield
    expr: 1 - instance:parsewatch_items_per_call:ratio1h / (0 * instance:parsewatch_items_per_call:ratio1h + on (cluster,
      namespace, job, step) group_left () quantile by (cluster, namespace, job, step) (0.75, instance:parsewatch_items_per_call:ratio1h)
      / 2) > 3 / sqrt((0 * instance:parsewatch_items_per_call:ratio1h + on (cluster, namespace, job, step) group_left () quantile
      by (cluster, namespace, job, step) (0.75, instance:parsewatch_items_per_call:ratio1h) / 2) * ((sum without (counter)
      (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m]))
      > 0) >= 10))
    labels:
      severity: warning
      reason: below_siblings
    annotations:
      summary: Step {{ $labels.step }} yields less than it should.
      description: On {{ $labels.instance }}{{ with $labels.shard }} ({{ . }}){{ end }}, step {{ $labels.step }} yields under
        half as many items a call as its siblings do.
      runbook_url: alerts/runbooks/ParsewatchLowYield.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
    keep_firing_for: 3h
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: few_items
    expr: |-
      (
        1 - (sum by (cluster, namespace, job, step) (sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="items"}[4m59s])[1h:5m]) or 0 * sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]))) / sum by (cluster, namespace, job, step) ((sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m])) > 0))) / min by (cluster, namespace, job, step) (parsewatch_expected_items or last_over_time(parsewatch_expected_items[1h:5m])) > 3 / sqrt(min by (cluster, namespace, job, step) (parsewatch_expected_items or last_over_time(parsewatch_expected_items[1h:5m])) * (sum by (cluster, namespace, job, step) ((sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m])) > 0)) >= 10))
      ) or 0 * (
        (sum by (cluster, namespace, job, step) (sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="items"}[4m59s])[1h:5m]) or 0 * sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]))) / sum by (cluster, namespace, job, step) ((sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m])) > 0))) >= min by (cluster, namespace, job, step) (parsewatch_expected_items or last_over_time(parsewatch_expected_items[1h:5m])) and sum by (cluster, namespace, job, step) ((sum without (counter) (sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="calls"}[4m59s])[1h:5m]) or -sum_over_time(last_over_time(instance:parsewatch_counts:period{counter="uncounted_calls"}[4m59s])[1h:5m])) > 0)) >= 10
      )
  - alert: ParsewatchLowYield
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"few_items"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"few_items"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: below_expectation
    annotations:
      summary: Step {{ $labels.step }} yields less than it should.
      description: Step {{ $labels.step }} yields {{ $value | humanizePercentage }} fewer items a call than its expect_items.
      runbook_url: alerts/runbooks/ParsewatchLowYield.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: spoke
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) > max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"}) + 4 * sqrt(abs(max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"}) * (1 - max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) > max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"}) + 4 * sqrt(abs(max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"}) * (1 - max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) > max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) <= max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="spoke", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}))) > (1 - max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})) + 2 * sqrt(abs((1 - max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"})) * (1 - (1 - max by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="high"}[3h:5m]) or parsewatch_expected_speak{bound="high"}))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})))
      )
  - alert: ParsewatchSpeakRateOff
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"spoke"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"spoke"}[26h:5m]))
      > 0
    labels:
      severity: warning
      decision: spoke
    annotations:
      summary: Step {{ $labels.step }} speaks too often or too seldom.
      description: Step {{ $labels.step }} speaks in {{ $value | humanizePercentage }} of its decisions, outside its expect_speak
        band.
      runbook_url: alerts/runbooks/ParsewatchSpeakRateOff.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: silent
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) > (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"})) + 4 * sqrt(abs((1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"})) * (1 - (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) > (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"})) + 4 * sqrt(abs((1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"})) * (1 - (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) > (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="3h"})) <= (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{decision="silent", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"}))) > (1 - (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))) + 2 * sqrt(abs((1 - (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"}))) * (1 - (1 - (1 - min by (cluster, namespace, job, step) (last_over_time(parsewatch_expected_speak{bound="low"}[3h:5m]) or parsewatch_expected_speak{bound="low"})))) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="decisions", window="30m"})))
      )
  - alert: ParsewatchSpeakRateOff
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"silent"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"silent"}[26h:5m]))
      > 0
    labels:
      severity: warning
      decision: silent
    annotations:
      summary: Step {{ $labels.step }} speaks too often or too seldom.
      description: Step {{ $labels.step }} stays silent in {{ $value | humanizePercentage }} of its decisions, outside its
        expect_speak band.
      runbook_url: alerts/runbooks/ParsewatchSpeakRateOff.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: dead
    expr: |-
      (
        count by (cluster, namespace, job, step) (rule:parsewatch_rule_match:ratio == 0 and rule:parsewatch_rule_tries:sum >= 500) / count by (cluster, namespace, job, step) (rule:parsewatch_rule_tries:sum) > 0.5
      ) or 0 * (
        count by (cluster, namespace, job, step) (rule:parsewatch_rule_match:ratio > 0) / count by (cluster, namespace, job, step) (rule:parsewatch_rule_tries:sum) >= 0.5
      )
  - alert: ParsewatchDeadRules
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"dead"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"dead"}[26h:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: Most rules of step {{ $labels.step }} never match.
      description: '{{ $value | humanizePercentage }} of the rules of step {{ $labels.step }} were tried at least 500 times
        and never matched.'
      runbook_url: alerts/runbooks/ParsewatchDeadRules.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: flat
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) > 0.5 + 4 * sqrt(abs(0.5 * (1 - 0.5) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) > 0.5
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="3h"})) <= 0.5
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread="flat", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"}))) > (1 - 0.5) + 2 * sqrt(abs((1 - 0.5) * (1 - (1 - 0.5)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{spread=~"flat|ok", window="30m"})))
      )
  - alert: ParsewatchFlatDistances
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"flat"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"flat"}[26h:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: The retrieval distances of step {{ $labels.step }} carry no signal.
      description: In {{ $value | humanizePercentage }} of the queries of step {{ $labels.step }}, the tenth result is almost
        as near as the first.
      runbook_url: alerts/runbooks/ParsewatchFlatDistances.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: amplified
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.05 + 4 * sqrt(abs(0.05 * (1 - 0.05) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) > 0.05 + 4 * sqrt(abs(0.05 * (1 - 0.05) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.05 and count_over_time(sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="5m"})[3h:5m]) >= 3
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) <= 0.05
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="amplified_calls", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}))) > (1 - 0.05) + 2 * sqrt(abs((1 - 0.05) * (1 - (1 - 0.05)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
      )
  - alert: ParsewatchRetryAmplification
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"amplified"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"amplified"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: too_many_attempts
    annotations:
      summary: Retries multiply the requests of step {{ $labels.step }}.
      description: '{{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} take more attempts than max_attempts
        allows.'
      runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: retried
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > 0.25 + 4 * sqrt(abs(0.25 * (1 - 0.25) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) > 0.25 + 4 * sqrt(abs(0.25 * (1 - 0.25) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) > 0.25
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="3h"})) <= 0.25
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{recovered="true", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"}))) > (1 - 0.25) + 2 * sqrt(abs((1 - 0.25) * (1 - (1 - 0.25)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="answers", window="30m"})))
      )
  - alert: ParsewatchRetryAmplification
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"retried"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"retried"}[26h:5m]))
      > 0
    labels:
      severity: warning
      reason: many_retries
    annotations:
      summary: Retries multiply the requests of step {{ $labels.step }}.
      description: '{{ $value | humanizePercentage }} of the answers of step {{ $labels.step }} were unreadable and needed
        a retry.'
      runbook_url: alerts/runbooks/ParsewatchRetryAmplification.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: raised
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.05 + 4 * sqrt(abs(0.05 * (1 - 0.05) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) > 0.05 + 4 * sqrt(abs(0.05 * (1 - 0.05) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.05
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) <= 0.05
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="raised_after_understood", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}))) > (1 - 0.05) + 2 * sqrt(abs((1 - 0.05) * (1 - (1 - 0.05)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
      )
  - alert: ParsewatchFailingOnSuccess
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"raised"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"raised"}[26h:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: Step {{ $labels.step }} raises on answers that it understood.
      description: '{{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} raise after an understood answer.'
      runbook_url: alerts/runbooks/ParsewatchFailingOnSuccess.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - record: step:parsewatch_verdict:ratio
    labels:
      verdict: cancelled
    expr: |-
      (
        (
          ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.25 + 4 * sqrt(abs(0.25 * (1 - 0.25) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}) >= 5
          or ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) > 0.25 + 4 * sqrt(abs(0.25 * (1 - 0.25) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})))
          and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"}) >= 5
        ) and ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) > 0.25 and count_over_time(sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="5m"})[3h:5m]) >= 3
      ) or 0 * (
        ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="3h"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="3h"})) <= 0.25
        or (1 - ((sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{result="cancelled", window="30m"}) or 0 * sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"}))) > (1 - 0.25) + 2 * sqrt(abs((1 - 0.25) * (1 - (1 - 0.25)) / sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="calls", window="30m"})))
      )
  - alert: ParsewatchCallsCancelled
    expr: max without (verdict) (step:parsewatch_verdict:ratio{verdict=~"cancelled"} or last_over_time(step:parsewatch_verdict:ratio{verdict=~"cancelled"}[26h:5m]))
      > 0
    labels:
      severity: warning
    annotations:
      summary: The calls of step {{ $labels.step }} keep being cancelled.
      description: '{{ $value | humanizePercentage }} of the calls of step {{ $labels.step }} are cancelled.'
      runbook_url: alerts/runbooks/ParsewatchCallsCancelled.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
    for: 5m
  - alert: ParsewatchRawValueShown
    expr: sum by (cluster, namespace, job, step) (step:parsewatch_counts:sum{counter="display_cleaned", window="26h"})
    labels:
      severity: warning
    annotations:
      summary: Step {{ $labels.step }} was about to show raw data to a person.
      description: In the last day, display() in step {{ $labels.step }} had to clean {{ $value }} value(s).
      runbook_url: alerts/runbooks/ParsewatchRawValueShown.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
  - alert: ParsewatchStepSilent
    expr: |-
      time() - (
        step:parsewatch_last_call:max > max_over_time(step:parsewatch_last_call:max[8d:5m]) or max_over_time(step:parsewatch_last_call:max[8d:5m]) or step:parsewatch_last_call:max
        or min_over_time(step:parsewatch_start:min[8d:5m]) or step:parsewatch_start:min
      ) > (step:parsewatch_max_silence:max or last_over_time(step:parsewatch_max_silence:max[8d:5m]))
    labels:
      severity: warning
    annotations:
      summary: Step {{ $labels.step }} has gone quiet.
      description: Step {{ $labels.step }} has not finished a call for {{ $value | humanizeDuration }}.
      runbook_url: alerts/runbooks/ParsewatchStepSilent.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-step?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{ urlquery
        . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}{{ with $labels.step }}&var-step={{ urlquery . }}{{ end }}
  - alert: ParsewatchCountsIncomplete
    expr: |-
      max by (cluster, namespace, job, reason) (
        max_over_time(job:parsewatch_last_incomplete:max[6h]) > time() - 6 * 3600
        or label_replace(max_over_time(job:parsewatch_last_unseen:max[6h]), "reason", "unseen_time", "", "")
        # A start time that keeps going backwards means several processes behind one target.
        or label_replace(max_over_time(parsewatch_start_timestamp_seconds[1h]) and resets(parsewatch_start_timestamp_seconds[1h]) >= 2, "reason", "unseen_process", "", "")
      )
    labels:
      severity: warning
    annotations:
      summary: parsewatch's own counts are incomplete.
      description: parsewatch dropped something ({{ $labels.reason }}) at or after {{ $value | humanizeTimestamp }}. Look
        for the log line parsewatch.counts_incomplete, or for that reason in the runbook.
      runbook_url: alerts/runbooks/ParsewatchCountsIncomplete.md
      dashboard_url: http://127.0.0.1:3000/d/parsewatch-overview?from=now-3h&to=now{{ with $labels.cluster }}&var-cluster={{
        urlquery . }}{{ end }}{{ with $labels.namespace }}&var-namespace={{ urlquery . }}{{ end }}{{ with $labels.job }}&var-job={{
        urlquery . }}{{ end }}
