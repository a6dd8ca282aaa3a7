"""Ranges and grids of coordinates."""

__all__: list[str] = []
