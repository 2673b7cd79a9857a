"""Watched calls, the verbs, and the attempts that they give evidence about."""
