"""Reductions by a given function, over sliding windows or over whole axes."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import keel
from keel._core.array import Array, HostArray, as_array
from keel._core.pytree import tree_flatten
from keel._core.types import Shape, as_ints, other_axes
from keel._primitives import views
from keel._primitives.assembly import concatenate_p
from keel._primitives.elementwise import select_p
from keel._primitives.pooling import Pool, identity, pool_p
from keel._primitives.promotion import cast
from keel._primitives.rules import check_axes
from keel._primitives.windows import dilated

__all__ = [
    "padtype_to_pads", "reduce", "reduce_window",
]  # fmt: skip

Padding: TypeAlias = str | Sequence[Sequence[int]]
Computation: TypeAlias = Callable[[Any, Any], Any]

# For each way of combining: the kinds of dtype, and the functions of lax and of numpy that mean it for those.
_KNOWN = [
    ("add", "iufc", ["add"], ["add"]),
    ("mul", "iuf", ["mul"], ["multiply"]),
    ("max", "biuf", ["max"], ["maximum"]),
    ("min", "biuf", ["min"], ["minimum"]),
    ("max", "b", ["bitwise_or"], ["bitwise_or", "logical_or"]),
    ("min", "b", ["bitwise_and"], ["bitwise_and", "logical_and"]),
]
_REDUCTIONS = {"add": "reduce_sum", "mul": "reduce_prod", "max": "reduce_max", "min": "reduce_min"}


def or_ones(values: Sequence[int] | None, rank: int) -> tuple[int, ...]:
    """Sizes, strides or dilations of a window over `rank` axes."""
    found = (1,) * rank if values is None else as_ints(values)
    if len(found) != rank or min(found, default=1) < 1:
        raise ValueError(
            f"A window over {rank} axes needs {rank} positive sizes, strides and dilations, but got {found}."
        )
    return found


def padtype_to_pads(
    in_shape: Sequence[int], window_shape: Sequence[int], window_strides: Sequence[int], padding: str
) -> list[tuple[int, int]]:
    """(before, after) for each axis.

    "VALID" is no padding. "SAME" makes room for ⌈length / stride⌉ windows, with an odd element after the array, and
    "SAME_LOWER" with it before.
    """
    name = padding.upper()
    if name not in ("VALID", "SAME", "SAME_LOWER"):
        raise ValueError(f'Padding is "VALID", "SAME", "SAME_LOWER" or a pair of sizes for each axis, not {padding!r}.')
    totals = [
        0 if name == "VALID" else max(span - 1 - (length - 1) % stride, 0)
        for length, span, stride in zip(as_ints(in_shape), as_ints(window_shape), as_ints(window_strides), strict=True)
    ]
    return [(n // 2, n - n // 2) if name == "SAME" else (n - n // 2, n // 2) for n in totals]


def margins(padding: Padding, lengths: Shape, spans: Shape, strides: Shape) -> tuple[Shape, Shape]:
    """The padding before each axis, and after each."""
    given = padtype_to_pads(lengths, spans, strides, padding) if isinstance(padding, str) else padding
    pairs = [as_ints(pair) for pair in given]
    if [len(pair) for pair in pairs] != [2] * len(lengths):
        raise ValueError(f"Padding needs a (before, after) pair for each of {len(lengths)} axes, but got {padding}.")
    return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)


class _Reduction:
    """Operands of one shape, their initial values, and the function that combines two pytrees of such scalars."""

    def __init__(self, name: str, operands: Any, init_values: Any, computation: Computation) -> None:
        (leaves, self.tree), (starts, start_tree) = tree_flatten(operands), tree_flatten(init_values)
        if self.tree != start_tree or not leaves:
            raise ValueError(
                f"{name} needs operands, and an initial value for each, but got {self.tree} and {start_tree}."
            )
        self.name, self.computation, self.operands = name, computation, list(map(as_array, leaves))
        self.shape = self.operands[0].shape
        self.starts = [cast(start, x.dtype, weak=x.weak_type) for start, x in zip(starts, self.operands, strict=True)]
        if any(x.shape != self.shape for x in self.operands) or any(start.shape for start in self.starts):
            found = [", ".join(str(x.type) for x in group) for group in (self.operands, self.starts)]
            raise TypeError(
                f"{name} needs operands of one shape and scalars to start from, but got {' and '.join(found)}."
            )

    def known(self) -> str | None:
        """The primitives' name for the computation, if they have one."""
        for combine, kinds, in_lax, in_numpy in _KNOWN if len(self.operands) == 1 else []:
            functions = [getattr(keel.lax, name) for name in in_lax] + [getattr(keel.numpy, name) for name in in_numpy]
            if self.operands[0].kind in kinds and self.computation in (*functions, getattr(operator, combine, None)):
                return combine
        return None

    def started(self, combine: str, result: Array) -> Any:
        """The result of a known computation, once the initial value has joined it."""
        (start,) = self.starts
        neutral = isinstance(start, HostArray) and start.data == identity(combine, start.dtype)
        return self.tree.unflatten([result if neutral else getattr(keel.lax, combine)(start, result)])

    def _combine(self, left: list[Array], right: list[Array]) -> list[Array]:
        count = len(self.operands)
        returned = self.computation(self.tree.unflatten(left[:count]), self.tree.unflatten(right[:count]))
        results = list(map(as_array, tree_flatten(returned)[0]))
        if len(results) != count or not all(y.type.matches(x.type) for y, x in zip(results, left, strict=False)):
            taken, given = (", ".join(str(x.type) for x in group) for group in (left[:count], results))
            raise TypeError(
                f"The computation of {self.name} must return ({taken}), as it takes, but returns ({given})."
            )
        if len(left) == count:
            return results
        chosen = [
            select_p(left[-1], select_p(right[-1], y, a), b) for y, a, b in zip(results, left, right, strict=False)
        ]
        return [*chosen, left[-1] | right[-1]]

    def fold(self, xs: list[Array], rank: int) -> Any:
        """Combine along the first `rank` axes, in order. Joining neighbours in pairs keeps the program short.

        After an array for each operand, `xs` may hold a mask of the elements that count.
        """
        length, shape = math.prod(xs[0].shape[:rank]), xs[0].shape[rank:]
        xs = [views.reshape(x, (length, math.prod(shape))) for x in xs]
        totals = [views.broadcast(x, (1, math.prod(shape)), ()) for x in [*self.starts, as_array(True)][: len(xs)]]
        combine = keel.vmap(keel.vmap(self._combine))
        while length > 1:
            even = length - length % 2
            pairs = combine(*([views.slice_along(x, 0, first, even, 2) for x in xs] for first in (0, 1)))
            if even < length:
                pairs = [concatenate_p(y, x[even:], axis=0) for y, x in zip(pairs, xs, strict=True)]
            xs, length = pairs, length - even // 2
        totals = combine(totals, xs) if length else totals
        return self.tree.unflatten([views.reshape(y, shape) for y in totals[: len(self.operands)]])


def reduce(operands: Any, init_values: Any, computation: Computation, dimensions: Sequence[int]) -> Any:
    """Combine `init_values` and the elements along `dimensions` by an associative function of two scalars.

    The operands may be a pytree of arrays of one shape. The function then takes and returns such pytrees.
    """
    reduction, axes = _Reduction("reduce", operands, init_values, computation), sorted(as_ints(dimensions))
    check_axes("reduce", axes, len(reduction.shape))
    if (combine := reduction.known()) and all(reduction.shape):
        return reduction.started(combine, getattr(keel.lax, _REDUCTIONS[combine])(reduction.operands[0], axes))
    order = [*axes, *other_axes(len(reduction.shape), axes)]
    return reduction.fold([views.transpose(x, order) for x in reduction.operands], len(axes))


def reduce_window(
    operand: Any,
    init_value: Any,
    computation: Computation,
    window_dimensions: Sequence[int],
    window_strides: Sequence[int] | None = None,
    padding: Padding = "VALID",
    base_dilation: Sequence[int] | None = None,
    window_dilation: Sequence[int] | None = None,
) -> Any:
    """`reduce` over each window. Every setting has an entry for every axis, so a 2×2 max pooling of NHWC images is

        reduce_window(x, -inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1))

    `base_dilation` sets the operand's elements apart, and `window_dilation` the window's. Holes and padding count for
    nothing, and `init_value` counts once in each window. Ties in a maximum or a minimum share its derivative equally.
    """
    reduction = _Reduction("reduce_window", operand, init_value, computation)
    rank, combine = len(reduction.shape), reduction.known()
    settings = (window_dimensions, window_strides, base_dilation, window_dilation)
    sizes, strides, apart, dilations = (or_ones(given, rank) for given in settings)
    low, high = margins(padding, reduction.shape, tuple(map(dilated, sizes, dilations)), strides)
    xs = reduction.operands
    fills = reduction.starts if combine is None else [cast(identity(combine, xs[0].dtype), xs[0].dtype, weak=True)]
    if combine is None and (any(low + high) or max(apart, default=1) > 1):
        xs, fills = [*xs, views.broadcast(as_array(True), reduction.shape, ())], [*fills, as_array(False)]
    if max(apart, default=1) > 1 or min(low + high, default=0) < 0:
        config = [(before, after, dilation - 1) for before, after, dilation in zip(low, high, apart, strict=True)]
        xs, low, high = (
            [keel.lax.pad(x, fill, config) for x, fill in zip(xs, fills, strict=True)],
            (0,) * rank,
            (0,) * rank,
        )
    axes = tuple(n for n in range(rank) if (sizes[n], strides[n], low[n], high[n]) != (1, 1, 0, 0))
    pool = Pool(axes, *(tuple(each[n] for n in axes) for each in (sizes, strides, dilations, low, high)))
    if combine is None:
        return reduction.fold(list(map(pool.windows, xs, fills)), len(axes))
    if combine == "mul":
        return reduction.started(combine, keel.lax.reduce_prod(pool.windows(xs[0], fills[0]), range(len(axes))))
    return reduction.started(combine, pool_p(xs[0], combine=combine, **pool._asdict()))
