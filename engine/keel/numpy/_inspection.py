"""The array API's questions about this library, and printing."""

__all__: list[str] = []
