"""Arrays as sets."""

__all__: list[str] = []
