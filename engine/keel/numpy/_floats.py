"""Rounding, and the parts of floats and of complex numbers."""

__all__: list[str] = []
