"""Convolution of sequences, interpolation and window functions."""

__all__: list[str] = []
