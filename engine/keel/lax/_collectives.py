"""Operations over a named axis."""

__all__: list[str] = []
