"""Logs to the tracking store from any Python: it needs only the standard library."""
