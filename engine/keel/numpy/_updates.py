"""`x.at[index]`, and functions that return a changed copy."""

__all__: list[str] = []
