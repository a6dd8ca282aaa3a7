"""Notebooks as jobs. Free of Django."""
