"""The `parsewatch` command."""
