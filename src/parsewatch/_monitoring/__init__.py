"""The source of the alert rules and dashboards. `make monitoring` writes them to alerts/rules and dashboards."""
