# `docker compose up`, then open Grafana at http://127.0.0.1:3000. The demo's incident starts after two minutes.
# Add your own target in alerts/prometheus.yml, and your own receiver in alerts/alertmanager.yml.
name: parsewatch

x-checks: &checks
  interval: 10s
  timeout: 5s
  retries: 12

services:
  demo:
    build:
      context: .
      dockerfile_inline: |
        FROM python:3.13.0-slim
        COPY pyproject.toml README.md /project/
        COPY src /project/src
        COPY alerts /project/alerts
        RUN pip install --no-cache-dir /project
        USER nobody
    command: [parsewatch, demo, --serve, --host, 0.0.0.0]
    init: true
    ports: ["127.0.0.1:9464:9464"]
    healthcheck:
      <<: *checks
      test: [CMD, parsewatch, status, "127.0.0.1:9464"]

  prometheus:
    image: prom/prometheus:v3.13.1
    command: [--config.file=/etc/parsewatch/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: ["./alerts:/etc/parsewatch:ro", "prometheus:/prometheus"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.33.1
    command: [--config.file=/etc/parsewatch/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    volumes: ["./alerts:/etc/parsewatch:ro", "alertmanager:/alertmanager"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["127.0.0.1:9093:9093"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  pushgateway:
    image: prom/pushgateway:v1.11.3
    # Without a persistence file, a restart forgets every pushed job.
    command: [--persistence.file=/pushgateway/groups]
    volumes: ["pushgateway:/pushgateway"]
    ports: ["127.0.0.1:9091:9091"]
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9091/-/ready"]

  grafana:
    image: grafana/grafana:13.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/parsewatch/dashboards/overview.json
    volumes:
      - ./dashboards:/etc/parsewatch/dashboards:ro
      - ./dashboards/provisioning/datasources.yml:/etc/grafana/provisioning/datasources/parsewatch.yml:ro
      - ./dashboards/provisioning/dashboards.yml:/etc/grafana/provisioning/dashboards/parsewatch.yml:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  alertmanager:
  prometheus:
  pushgateway:
