"""Joining, splitting and repeating."""

__all__: list[str] = []
