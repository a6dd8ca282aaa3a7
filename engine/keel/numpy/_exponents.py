"""Roots, powers, exponentials and logarithms."""

__all__: list[str] = []
