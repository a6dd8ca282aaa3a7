"""The methods of NumPy's binary ufuncs, such as `add.reduce`. As attributes of a function they cost a call nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import keel
from keel import lax
from keel._core import dtypes
from keel._core.array import Array, ArrayLike, as_array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import ShapeLike, as_axes, as_axis
from keel._primitives import views
from keel._primitives.promotion import cast, stretch
from keel.numpy._arguments import no_out

Binary: TypeAlias = Callable[[ArrayLike, ArrayLike], Array]
Function = TypeVar("Function", bound=Binary)


@dataclass(frozen=True)
class _Methods:
    function: Binary
    identity: float | None
    reduction: str | None
    accumulation: str | None
    update: str | None

    def _operand(self, a: ArrayLike, dtype: DTypeLike, out: None) -> Array:
        """`a` in the dtype of the results."""
        no_out(out)
        x = as_array(a) if dtype is None else cast(a, dtypes.canonical(dtype))
        sample = views.full(x.type.with_shape(()), 0)
        return cast(x, self.function(sample, sample).dtype)

    def _scan(self, first: Array, rest: Array) -> tuple[Array, Array]:
        """The last running result along axis 0, and each of them."""
        result: tuple[Array, Array] = lax.scan(lambda total, x: (self.function(total, x),) * 2, first, rest)
        return result

    def reduce(
        self,
        a: ArrayLike,
        axis: ShapeLike | None = 0,
        dtype: DTypeLike = None,
        out: None = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike | None = None,
    ) -> Array:
        """Combine the elements along `axis`, from left to right."""
        if self.accumulation:  # A sum or a product widens small integers, unless it is told the dtype.
            return self._named(self.reduction, a, axis, dtype, out, keepdims, initial, where)
        x = self._operand(a, dtype, out)
        if self.reduction:
            return self._named(self.reduction, x, axis, None, keepdims, initial, where)
        axes = as_axes(axis, x.ndim)
        start = None if initial is None else cast(initial, x.dtype)
        if self.identity is None:
            result = self._reduce_in_order(x, axes, start, where)
        else:
            neutral = cast(as_array(self.identity), x.dtype)
            x = x if where is None else lax.select(stretch(cast(where, dtypes.BOOL), x.shape), x, neutral)
            result = lax.reduce(x, neutral if start is None else start, self.function, axes)
        return keel.numpy.expand_dims(result, axes) if keepdims else result

    def _reduce_in_order(self, x: Array, axes: tuple[int, ...], start: Array | None, where: ArrayLike | None) -> Array:
        name = self.function.__name__
        if len(axes) != 1 or where is not None:
            raise ValueError(f"{name}.reduce depends on the order of the elements, so it takes one axis and no mask.")
        rows = views.move_axis(x, axes[0], 0)
        if start is not None:
            return self._scan(stretch(start, rows.shape[1:]), rows)[0]
        if not len(rows):
            raise ValueError(f"{name}.reduce over an empty axis has no answer. Pass `initial`.")
        return self._scan(rows[0], rows[1:])[0]

    @staticmethod
    def _named(name: str | None, *args: Any) -> Array:
        result: Array = getattr(keel.numpy, str(name))(*args)
        return result

    def accumulate(self, a: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: None = None) -> Array:
        """The running results of `reduce` along `axis`."""
        axis = as_axis(axis, type_of(a).ndim)
        if self.accumulation:
            return self._named(self.accumulation, a, axis, dtype, out)
        rows = views.move_axis(self._operand(a, dtype, out), axis, 0)
        if len(rows) > 1:
            rows = lax.concatenate([rows[:1], self._scan(rows[0], rows[1:])[1]], 0)
        return views.move_axis(rows, 0, axis)

    def outer(self, A: ArrayLike, B: ArrayLike, /) -> Array:
        """The function of every pair. The result has the axes of `A`, then those of `B`."""
        x = as_array(A)
        return self.function(views.reshape(x, x.shape + (1,) * type_of(B).ndim), B)

    def at(self, a: ArrayLike, indices: Any, b: ArrayLike, /, *, inplace: bool = True) -> Array:
        """A copy of `a` in which each indexed element is combined with `b`, once for each time that it is named."""
        if inplace:
            raise NotImplementedError("keel arrays are immutable. Pass inplace=False, and use the result.")
        result: Array = getattr(as_array(a).at[indices], str(self.update))(b)
        return result


def ufunc(
    identity: float | None,
    *,
    reduce: str | None = None,
    accumulate: str | None = None,
    at: str | None = None,
) -> Callable[[Function], Function]:
    """Give a function the methods. One that has an `identity` must be associative.

    `reduce` and `accumulate` name the functions of `keel.numpy` that do those jobs, and `at` a method of `x.at[index]`.
    """

    def decorate(function: Function) -> Function:
        methods = _Methods(function, identity, reduce, accumulate, at)
        names = ["reduce", "accumulate", "outer", "identity", *(["at"] if at else [])]
        vars(function).update({name: getattr(methods, name) for name in names}, nin=2, nout=1, nargs=3)
        return function

    return decorate
