"""The operators and methods of arrays that are other spellings of functions in `keel.numpy`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import keel

if TYPE_CHECKING:
    from keel._core.array import Array, ArrayLike


def _method(name: str) -> Callable[..., Array]:
    """A method that calls the function of that name in `keel.numpy`, which is built on this module."""

    def method(self: Array, *args: Any, **kwargs: Any) -> Any:
        function = getattr(keel.numpy, name)
        return function(self, *args, **kwargs) if args or kwargs else function(self)

    return method


def _operator(name: str, *, reflected: bool = False) -> Callable[[Any, ArrayLike], Array]:
    def method(self: Array, other: Any) -> Any:
        # A list goes on to an error. Python's fallback would make `x == [1]` False, and `x * [1]` a longer list.
        if not isinstance(other, _OPERANDS):
            return NotImplemented
        function = getattr(keel.numpy, name)
        return function(other, self) if reflected else function(self, other)

    return method


class ArrayMethods:
    __slots__ = ()

    @property
    def mT(self) -> Array:
        return _method("matrix_transpose")(self)

    @property
    def real(self) -> Array:
        return _method("real")(self)

    @property
    def imag(self) -> Array:
        return _method("imag")(self)

    def compress(self, condition: Any, *args: Any, **kwargs: Any) -> Array:
        return _method("compress")(condition, self, *args, **kwargs)

    __neg__, __abs__, __invert__ = _method("negative"), _method("abs"), _method("invert")
    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", reflected=True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", reflected=True)
    __divmod__, __rdivmod__ = _operator("divmod"), _operator("divmod", reflected=True)
    __pow__, __rpow__ = _operator("power"), _operator("power", reflected=True)
    __matmul__, __rmatmul__ = _operator("matmul"), _operator("matmul", reflected=True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", reflected=True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", reflected=True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", reflected=True)
    __lshift__, __rlshift__ = _operator("left_shift"), _operator("left_shift", reflected=True)
    __rshift__, __rrshift__ = _operator("right_shift"), _operator("right_shift", reflected=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]

    astype, clip, dot, take = _method("astype"), _method("clip"), _method("dot"), _method("take")
    ravel, flatten, squeeze, swapaxes = _method("ravel"), _method("ravel"), _method("squeeze"), _method("swapaxes")
    sum, prod, mean, var, std = _method("sum"), _method("prod"), _method("mean"), _method("var"), _method("std")
    max, min, argmax, argmin = _method("max"), _method("min"), _method("argmax"), _method("argmin")
    all, any, ptp, trace = _method("all"), _method("any"), _method("ptp"), _method("trace")
    sort, argsort, argpartition = _method("sort"), _method("argsort"), _method("argpartition")
    cumsum, cumprod, nonzero = _method("cumsum"), _method("cumprod"), _method("nonzero")
    searchsorted, choose, repeat = _method("searchsorted"), _method("choose"), _method("repeat")
    conj, conjugate, round = _method("conj"), _method("conj"), _method("round")
    copy, diagonal = _method("copy"), _method("diagonal")


_OPERANDS = (ArrayMethods, float, int, complex, np.ndarray, np.generic, list, tuple)
