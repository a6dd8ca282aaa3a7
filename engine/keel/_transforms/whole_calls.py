"""Tracing an eager call as a whole, in such a way that the function takes it for an eager one."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from keel._core.array import Array, ConcreteArray, HostArray
from keel._core.dtypes import NDArray
from keel._core.keys import KeyArray
from keel._core.primitive import EAGER, Params, Primitive, Trace
from keel._core.program import Program, prune
from keel._core.pytree import Structure, take_apart
from keel._core.staging import stage

_PLAIN = frozenset({int, bool, str, type(None), type, *(type(np.dtype(code)) for code in "?bhilBHILefdFD")})


class NotReplayable(Exception):
    pass


class StandIn:
    """Makes a class of arrays wrap tracers. Reading the values of one must raise `NotReplayable`."""

    __slots__ = ()

    def __init__(self, tracer: Array) -> None:
        self.tracer, self.type = tracer, tracer.type  # type: ignore[misc]


def _staged(array: Array) -> Array:
    return array.tracer if isinstance(array, StandIn) else array


class _Recording(Trace):
    def __init__(self, stand_in: Callable[[Array], Array]) -> None:
        super().__init__("an eager call")
        self._stand_in = stand_in

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        # Arithmetic on constant scalars is done now. Nothing more is simplified: NumPy chooses its routines, and so
        # its rounding, by how operands lie in memory.
        if primitive.elementwise and all(type(x) is HostArray and not x.shape for x in operands):
            return EAGER.run(primitive.bind, *operands, **params)
        results = self.parent.run(primitive.bind, *map(_staged, operands), **params)
        return primitive.unlisted(list(map(self._stand_in, primitive.listed(results))))


def signature(values: Iterable[Any], data: list[NDArray], others: tuple[type, ...] = ()) -> list[Any]:
    """What a trace would depend on. The host arrays' values are appended to `data`. `others` are classes of arrays."""
    parts: list[Any] = []
    for value in values:
        kind = type(value)
        if kind is HostArray:
            data.append(value.data)
            parts.append(value.type)
        elif kind in _PLAIN:
            parts.append((kind, value))
        elif kind is float:
            parts.append(value or (repr(value),))  # 0.0 equals −0.0.
        elif kind in others:
            parts.append(value.type)
        elif (kind is tuple or kind is list) and len(value) <= 32:
            parts.append((kind, *signature(value, data, others)))
        elif kind.__name__ == "ScalarType":  # keel.numpy, which defines it, is built on this module.
            parts.append((type, value.__name__))
        elif kind is KeyArray:
            parts.append((kind, *signature([value._words], data, others)))
        else:
            raise NotReplayable
    return parts


def _with_arrays(value: Any, arrays: Iterator[Array]) -> Any:
    if type(value) in (tuple, list):
        return type(value)([_with_arrays(item, arrays) for item in value])
    if type(value) is KeyArray:
        return KeyArray(next(arrays))
    return next(arrays) if isinstance(value, ConcreteArray) else value


def trace_call(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], stand_in: Callable[[Array], Array]
) -> tuple[Program, list[Array], Structure]:
    """The program of a call that has a `signature`, the arrays that it captured, and the structure of its results."""
    given, structure = (args, list(kwargs.values())), []

    def flat(*tracers: Array) -> list[Array]:
        positional, named = _with_arrays(given, map(stand_in, tracers))
        results: list[Any] = []
        with _Recording(stand_in):
            structure.append(take_apart(function(*positional, **dict(zip(kwargs, named, strict=True))), results))
        if not all(isinstance(result, StandIn) for result in results):
            raise NotReplayable
        return list(map(_staged, results))

    leaves: list[Any] = []
    take_apart(given, leaves)
    program, captured = stage(flat, [leaf.type for leaf in leaves if isinstance(leaf, ConcreteArray)], "an eager call")
    return prune(program), captured, structure[0]
