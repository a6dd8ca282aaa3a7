"""Sharing a call of `fit`, `evaluate` or `predict` among devices and processes, under any strategy."""
