route:
  receiver: tickets
  group_by: [alertname, cluster, namespace, job, step]
  group_wait: 1m
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - receiver: pages
      matchers: [severity="critical"]
      group_wait: 10s
      repeat_interval: 4h

# While a step pages, its warnings are symptoms of the same trouble.
inhibit_rules:
  - source_matchers: [severity="critical", alertname=~"Parsewatch.*"]
    target_matchers: [severity="warning", alertname=~"Parsewatch.*"]
    equal: [cluster, namespace, job, step]

# ADD YOUR OWN RECEIVER HERE. Until you do, alerts show only in Alertmanager's and Grafana's pages.
receivers:
  - name: pages
    # webhook_configs:
    #   - url: http://host.docker.internal:8080/page
  - name: tickets
    # webhook_configs:
    #   - url: http://host.docker.internal:8080/ticket
