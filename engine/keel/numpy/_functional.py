"""Applying functions to parts of arrays."""

__all__: list[str] = []
