"""Samples of use, and metrics."""
