"""Seeing model requests on an HTTP client, and what each asks for."""
