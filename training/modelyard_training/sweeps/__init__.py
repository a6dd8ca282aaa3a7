"""Searches over a script's arguments or a pipeline's parameters."""
