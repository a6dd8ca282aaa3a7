"""Comparisons, tests of values, and logical and bitwise operations."""

__all__: list[str] = []
