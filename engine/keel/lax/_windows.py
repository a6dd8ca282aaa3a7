"""Reductions over sliding windows."""

__all__: list[str] = []
