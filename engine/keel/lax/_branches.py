"""Branches that depend on data."""

__all__: list[str] = []
