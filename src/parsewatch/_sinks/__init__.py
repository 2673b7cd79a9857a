"""Where counts and events go: Prometheus, OpenTelemetry, the log and captured fixtures."""
