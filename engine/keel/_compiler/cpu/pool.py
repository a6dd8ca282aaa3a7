"""Memory for the results and the workspace of a call, and the question of when a donated argument may serve."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from keel._compiler.cpu.bridge import Bridge
from keel._core import blocks
from keel._core.blocks import ALIGNED_FROM, CACHE_LINE, POOLED_FROM, Pages
from keel._core.dtypes import DType, NDArray
from keel._core.types import ArrayType, Shape

__all__ = ["POOLED_FROM", "Results", "workspace_size"]

_Layout: TypeAlias = tuple[Shape, DType, int]
"""With the size of a block from the pool, or 0."""


def workspace_size(needed: int) -> int:
    """The block for a workspace. Unlike results there is one at a time, so it may leave half a huge page unused."""
    return blocks.block_size(needed + CACHE_LINE, waste=blocks.HUGE_PAGE // 2)


def _references(arrays: Sequence[NDArray], position: int) -> tuple[int, int]:
    data = arrays[position]
    base = data.base
    return sys.getrefcount(data), sys.getrefcount(base)


# What the counts are when only the list holds the array, and only the array its base. `Results` asks likewise.
_ALONE, _ONLY_VIEW = _references([np.empty(2)[:1]], 0)


class Results:
    """Allocates a function's results, each at the start of a cache line."""

    def __init__(self, types: Sequence[ArrayType], overwritten: dict[int, int], bridge: Bridge) -> None:
        self._aligned, self._address = bridge.aligned, bridge.address
        self._layouts: list[_Layout] = []
        self._overwritten = []
        for n, type in enumerate(types):
            needed = type.size * type.dtype.itemsize
            layout = type.shape, type.dtype, blocks.block_size(needed) if needed >= POOLED_FROM else 0
            self._layouts.append(layout)
            if n in overwritten:
                self._overwritten.append((n, overwritten[n], type.shape, needed >= ALIGNED_FROM))
        self._unshared = bridge.unshared([(at, CACHE_LINE if large else 1) for _, at, _, large in self._overwritten])
        self._new = [None if n in overwritten else layout for n, layout in enumerate(self._layouts)]
        self._all_are_small = not overwritten and not any(size for _, _, size in self._layouts)
        self._shapes, self._dtypes = [type.shape for type in types], [type.dtype for type in types]

    def new(self, arguments: list[NDArray]) -> list[NDArray]:
        """A result that is computed in place starts as its donated argument, or as a copy if that may not change.

        It may change if nothing but `arguments` can reach its memory: no view, no other array, no other library.
        """
        # One context cannot be entered by two threads.
        if self._all_are_small:
            return self._aligned.copy().run(list, map(np.empty, self._shapes, self._dtypes))
        results = self._aligned.copy().run(_allocate, self._new)
        if not self._unshared(arguments):
            self._copy_shared(arguments)
        for n, position, shape, _ in self._overwritten:
            data = arguments[position]
            results[n] = data if data.shape == shape else data.reshape(shape)
        return results

    def _copy_shared(self, arguments: list[NDArray]) -> None:
        for n, position, _, must_be_aligned in self._overwritten:
            data = arguments[position]
            base: object = data.base
            owned = (
                base is None or type(base) is Pages or (sys.getrefcount(base) == _ONLY_VIEW and _owns_its_memory(base))
            )
            if (
                sys.getrefcount(data) != _ALONE
                or not (owned and data.flags.carray)
                or (must_be_aligned and self._address(data) % CACHE_LINE)
            ):
                (copy,) = self._aligned.copy().run(_allocate, [self._layouts[n]])
                copy.reshape(data.shape)[...] = data
                # The original can go before the next one is copied.
                data = arguments[position] = copy


def _allocate(layouts: Sequence[_Layout | None]) -> list[Any]:
    return [layout and (blocks.lease(*layout) if layout[2] else np.empty(layout[0], layout[1])) for layout in layouts]


def _owns_its_memory(base: object) -> bool:
    """Whether the base of a view is the only way to its memory, and not a window on another library's."""
    return isinstance(base, np.ndarray) and isinstance(base.base, Pages | None)
