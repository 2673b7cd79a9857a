global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  # ADD YOUR OWN TARGET HERE. From the compose stack, this machine is host.docker.internal, and the
  # application must listen beyond loopback: parsewatch run --host 0.0.0.0 --port 9465 -- python app.py
  - job_name: my-app
    static_configs:
      - targets: []  # such as ["host.docker.internal:9465"]

  - job_name: demo
    static_configs:
      - targets: ["demo:9464"]

  - job_name: pushgateway
    # Without this, every pushed job would carry the gateway's own job and instance.
    honor_labels: true
    static_configs:
      - targets: ["pushgateway:9091"]
