"""Watching calls: their lifecycle, the evidence about their answers, and the verbs."""
