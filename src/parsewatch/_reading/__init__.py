"""From an answer to an outcome. Pure: no metrics, no I/O."""
