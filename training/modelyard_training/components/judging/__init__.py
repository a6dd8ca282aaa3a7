"""Components that score, explain, use and register models."""
