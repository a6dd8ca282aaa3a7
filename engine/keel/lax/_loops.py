"""Loops that compile as loops."""

__all__: list[str] = []
