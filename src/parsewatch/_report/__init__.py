"""One summary of each step, shown as text, JSON or a page."""
