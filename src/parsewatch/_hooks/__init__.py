"""What takes an event besides the metrics: the log, the span, capture and the user's sinks."""
