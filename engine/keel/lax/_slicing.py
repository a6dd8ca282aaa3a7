"""Reading and writing at positions that are data."""

__all__: list[str] = []
