"""Logging to the tracking store and drawing from it, against MLflow's own server."""
