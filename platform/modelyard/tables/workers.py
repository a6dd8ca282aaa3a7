"""Using more than one core. Polars and NumPy release the interpreter's lock while they work on a long column."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import polars as pl

T = TypeVar("T")

# On shorter columns the time goes to Python, and threads only wait for each other.
_LONG = 20_000
_MAX_THREADS = 8


def each(function: Callable[..., T], *arguments: Iterable[Any], rows: int) -> list[T]:
    """Like `map`, over the columns of a batch with this many rows."""
    if rows < _LONG:
        return list(map(function, *arguments))
    with ThreadPoolExecutor(min(pl.thread_pool_size(), _MAX_THREADS)) as pool:
        return list(pool.map(function, *arguments))


def ahead(items: Generator[T, None, None]) -> Generator[tuple[T, bool], None, None]:
    """Each item with whether it is the last. Later ones are made in another thread while the caller works."""
    try:
        current = next(items, None)
        following = None if current is None else next(items, None)
        with ThreadPoolExecutor(1) as pool:
            while current is not None:
                coming = None if following is None else pool.submit(next, items, None)
                yield current, following is None
                current, following = following, coming.result() if coming else None
    finally:
        items.close()
