"""Getting the counts out: this process's role, Prometheus, OpenTelemetry, Pushgateway and textfile."""
