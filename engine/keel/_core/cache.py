"""A bounded cache that threads can share."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Cache(Generic[T]):
    """Forgets the entry that was used longest ago."""

    def __init__(self) -> None:
        self._entries: OrderedDict[Hashable, T] = OrderedDict()
        self._lock = threading.RLock()  # Comparing keys runs the user's code, which may come back here.
        self.shortcut: Any = None
        """A quicker way to the entry that was used last. Taking it leaves the order of the entries right."""

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            found = self._entries.get(key)
            if found is not None:
                self._entries.move_to_end(key)
                self.shortcut = None
            return found

    def put(self, key: Hashable, value: T, limit: int) -> None:
        with self._lock:
            self.shortcut = None
            self._entries[key] = value
            while len(self._entries) > limit:
                self._entries.popitem(last=False)

    def offer(self, value: T, shortcut: Any) -> None:
        """Set `shortcut`, unless `value` has since been forgotten or is no longer the last one used."""
        with self._lock:
            if next(reversed(self._entries.values()), None) is value:
                self.shortcut = shortcut

    def known(self) -> list[Any]:
        """The keys, the most recently used last."""
        with self._lock:
            return list(self._entries)

    def clear(self) -> None:
        with self._lock:
            self.shortcut = None
            self._entries.clear()
