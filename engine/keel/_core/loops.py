"""The loop IR: scalar expressions over loop axes, stored to flat buffers. Every back end renders this.

A kernel says what each element is, not how to loop. Its axes may run in any order or at once, and a reduction is an
expression with axes of its own. A renderer computes each expression in the outermost loop that binds its `axes`.

Every operation is defined for all inputs, exactly as the element-wise primitive of the same name is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

from keel._core import dtypes
from keel._core.dtypes import BOOL, INT64, DType
from keel._core.types import ArrayType, Shape

if TYPE_CHECKING:
    from keel._core.plans import Action


@dataclass(eq=False, slots=True)
class Buffer:
    dtype: DType
    size: int
    line: str | None = None
    """Where the user's code computes it."""

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize


_NO_AXES: frozenset[Axis] = frozenset()


class Expr:
    """A scalar. Expressions are immutable, share subexpressions and are compared by identity."""

    __slots__ = ("args", "axes", "dtype")

    def __init__(self, dtype: DType, args: tuple[Expr, ...] = ()) -> None:
        self.dtype = dtype
        self.args = args
        axes = _NO_AXES
        for arg in args:
            if not arg.axes <= axes:
                axes = axes | arg.axes if axes else arg.axes
        self.axes: frozenset[Axis] = axes

    @property
    def kind(self) -> str:
        return dtypes.kind(self.dtype)

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        raise NotImplementedError

    def op(self, name: str, *others: Expr | float) -> Expr:
        """An operation on operands of this dtype."""
        args = (self, *(other if isinstance(other, Expr) else Const(other, self.dtype) for other in others))
        return Op(name, BOOL if name in COMPARISONS else self.dtype, args)

    def convert(self, dtype: DType) -> Expr:
        return self if dtype == self.dtype else Op("convert", dtype, (self,))

    def bitcast(self, dtype: DType) -> Expr:
        return Op("bitcast", dtype, (self,))

    def select(self, on_true: Expr, on_false: Expr) -> Expr:
        return Op("select", on_true.dtype, (self, on_true, on_false))

    def __add__(self, other: Expr | float) -> Expr:
        return self.op("add", other)

    def __sub__(self, other: Expr | float) -> Expr:
        return self.op("sub", other)

    def __mul__(self, other: Expr | float) -> Expr:
        return self.op("mul", other)

    def __truediv__(self, other: Expr | float) -> Expr:
        return self.op("div", other)


COMPARISONS = frozenset({"eq", "ne", "lt", "le"})
ON_COMPLEX = frozenset({"add", "sub", "mul", "div", "neg", "eq", "ne", "stop_gradient"})
"""The operations that take complex numbers, beside select, convert, and those that join and part them."""


class Const(Expr):
    __slots__ = ("value",)

    def __init__(self, value: Any, dtype: DType) -> None:
        super().__init__(dtype)
        self.value = dtype.type(value).item()


class Op(Expr):
    __slots__ = ("name",)

    def __init__(self, name: str, dtype: DType, args: tuple[Expr, ...]) -> None:
        super().__init__(dtype, args)
        self.name = name

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return Op(self.name, self.dtype, args)


class Bounded(Expr):
    """An integer known to lie in range(extent). Indices are made of these alone, so their range is known too."""

    __slots__ = ("extent",)

    extent: int


class Axis(Bounded):
    """A loop variable."""

    __slots__ = ()

    def __init__(self, extent: int) -> None:
        super().__init__(INT64)
        self.extent = extent
        self.axes = frozenset([self])


class Clamp(Bounded):
    """An integer from data, moved to the nearest value in range(extent)."""

    __slots__ = ()

    def __init__(self, value: Expr, extent: int) -> None:
        super().__init__(INT64, (value,))
        self.extent = extent

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return Clamp(args[0], self.extent)


class Index(Expr):
    """offset + Σ stride × term."""

    __slots__ = ("offset", "terms")

    offset: int
    terms: dict[Bounded, int]

    def __init__(self, parts: Iterable[tuple[Expr, int]] = (), offset: int = 0) -> None:
        terms: dict[Bounded, int] = {}
        for part, scale in parts:
            if isinstance(part, Index):
                offset += part.offset * scale
                for term, stride in part.terms.items():
                    terms[term] = terms.get(term, 0) + stride * scale
            else:
                assert isinstance(part, Bounded)
                terms[part] = terms.get(part, 0) + scale
        self.terms = {term: stride for term, stride in terms.items() if stride}
        self.offset = offset
        super().__init__(INT64, tuple(self.terms))

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return Index(zip(args, self.terms.values(), strict=True), self.offset)

    def scaled(self, scale: int, offset: int = 0) -> Index:
        return Index([(self, scale)], offset)

    def key(self) -> tuple[int, frozenset[tuple[Bounded, int]]]:
        """Equal for indices that are equal."""
        return self.offset, frozenset(self.terms.items())

    def stride(self, axis: Axis) -> int | None:
        """How far a step along `axis` moves this index, or None if that depends on data."""
        if any(term is not axis and axis in term.axes for term in self.terms):
            return None
        return self.terms.get(axis, 0)

    def bounds(self) -> tuple[int, int]:
        spans = [stride * (term.extent - 1) for term, stride in self.terms.items()]
        return self.offset + sum(min(span, 0) for span in spans), self.offset + sum(max(span, 0) for span in spans)


Position: TypeAlias = tuple[Index, ...]
"""An index for each dimension of an array."""

ZERO = Index()


def flatten(position: Sequence[Index], shape: Sequence[int]) -> Index:
    """The offset of an element in row-major order."""
    return Index((index, math.prod(shape[axis + 1 :])) for axis, index in enumerate(position))


def extent(axes: Iterable[Axis]) -> int:
    return math.prod(axis.extent for axis in axes)


def dense_index(axes: Sequence[Axis]) -> Index:
    """The offset that visits each element of a buffer once, in order."""
    return Index((axis, extent(axes[n + 1 :])) for n, axis in enumerate(axes))


def axes_of(position: Sequence[Index]) -> tuple[Axis, ...]:
    """The loop axes of a position that `Site.loop` made, outermost first."""
    return tuple(term for index in position for term in index.terms if isinstance(term, Axis))


class Load(Expr):
    __slots__ = ("buffer", "index")

    def __init__(self, buffer: Buffer, index: Expr) -> None:
        assert isinstance(index, Index)
        super().__init__(buffer.dtype, (index,))
        self.buffer = buffer
        self.index = index

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return Load(self.buffer, args[0])


class Reduce(Expr):
    """`body` combined over every value of the axes `over`, in any order, by add, mul, max or min."""

    __slots__ = ("body", "name", "over")

    def __init__(self, name: str, over: tuple[Axis, ...], body: Expr) -> None:
        super().__init__(body.dtype, (body,))
        self.name = name
        self.over = over
        self.body = body
        self.axes -= set(over)

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return Reduce(self.name, self.over, args[0])


def reduce(name: str, over: tuple[Axis, ...], body: Expr) -> Expr:
    return Reduce(name, over, body) if over else body


ALWAYS = Const(True, BOOL)


class Store(NamedTuple):
    buffer: Buffer
    index: Expr  # type: ignore[assignment]
    value: Expr
    combine: str | None = None
    """How the value meets what is there: add, mul, max, min or set. Only then may two iterations share an index."""
    guard: Expr = ALWAYS
    """With `combine`, nothing is stored where this is false. The index must lie in the buffer even there."""


class Kernel(NamedTuple):
    axes: tuple[Axis, ...]
    stores: tuple[Store, ...]

    def roots(self) -> list[Expr]:
        return [expr for store in self.stores for expr in (store.index, store.value, store.guard)]

    def with_roots(self, roots: Sequence[Expr]) -> Kernel:
        parts = zip(self.stores, roots[::3], roots[1::3], roots[2::3], strict=True)
        return Kernel(
            self.axes, tuple(Store(s.buffer, index, value, s.combine, guard) for s, index, value, guard in parts)
        )

    def is_dense(self, index: Expr) -> bool:
        return isinstance(index, Index) and index.key() == dense_index(self.axes).key()


class Product(NamedTuple):
    """result[batch, rows, columns] = Σ left[batch, rows, inner] × right[batch, inner, columns], all in memory."""

    batch: tuple[Axis, ...]
    rows: tuple[Axis, ...]
    columns: tuple[Axis, ...]
    inner: tuple[Axis, ...]
    left: Expr
    right: Expr
    result: Load
    panel: int = 0
    """If this is not 0, `right` is the result of a `Packing` into panels of this width."""

    def roots(self) -> list[Expr]:
        return [self.left, self.right]

    def with_roots(self, roots: Sequence[Expr]) -> Product:
        return self._replace(left=roots[0], right=roots[1])


class Packing(NamedTuple):
    """Copy source[batch, inner, columns] to result[batch, panel, inner, lane], where column = panel × width + lane.

    With a width of 0 it is a transposition, to result[batch, inner, columns].
    """

    batch: tuple[Axis, ...]
    columns: tuple[Axis, ...]
    inner: tuple[Axis, ...]
    source: Expr
    result: Load
    panel: int

    def roots(self) -> list[Expr]:
        return [self.source]

    def with_roots(self, roots: Sequence[Expr]) -> Packing:
        return self._replace(source=roots[0])


class Call(NamedTuple):
    """A step that the passes cannot see into. It reads and writes whole buffers, and has a workspace of its own."""

    action: Action
    reads: tuple[Buffer, ...]
    writes: tuple[Buffer, ...]
    scratch: Buffer

    def with_buffers(self, names: Mapping[Buffer, Buffer]) -> Call:
        reads, writes = (tuple(names.get(buffer, buffer) for buffer in group) for group in (self.reads, self.writes))
        return self._replace(reads=reads, writes=writes)


Step: TypeAlias = Kernel | Product | Packing | Call


def walk(roots: Iterable[Expr], known: Container[Expr] = ()) -> list[Expr]:
    """Every expression under `roots` that is not `known`, arguments first. Chains can outrun Python's stack."""
    order: dict[Expr, None] = {}
    stack = [(root, False) for root in roots][::-1]
    while stack:
        expr, expanded = stack.pop()
        if expanded:
            order[expr] = None
        elif expr not in order and expr not in known:
            stack.append((expr, True))
            stack.extend([(arg, False) for arg in reversed(expr.args)])
    return list(order)


def rewrite(roots: Sequence[Expr], replace: Callable[[Expr], Expr]) -> list[Expr]:
    """Rebuild expressions from the leaves up, passing each through `replace`."""
    done: dict[Expr, Expr] = {}
    for expr in walk(roots):
        args = tuple([done[arg] for arg in expr.args])
        done[expr] = replace(expr if args == expr.args else expr.with_args(args))
    return [done[root] for root in roots]


def substitute(roots: Sequence[Expr], meanings: Mapping[Expr, Expr]) -> list[Expr]:
    return rewrite(roots, lambda expr: meanings.get(expr, expr))


def loads(step: Step) -> list[Load]:
    return [] if isinstance(step, Call) else [expr for expr in walk(step.roots()) if isinstance(expr, Load)]


def targets(step: Step) -> list[Load]:
    """The elements that a step writes."""
    if isinstance(step, Kernel):
        return [Load(store.buffer, store.index) for store in step.stores]
    return [] if isinstance(step, Call) else [step.result]


def read(step: Step) -> list[Buffer]:
    return list(step.reads) if isinstance(step, Call) else [load.buffer for load in loads(step)]


def written(step: Step) -> list[Buffer]:
    if isinstance(step, Call):
        return [*step.writes, step.scratch]
    return [store.buffer for store in step.stores] if isinstance(step, Kernel) else [step.result.buffer]


class Operand(Protocol):
    """What a lowering rule can ask of an operand. The compiler then decides whether to compute it or to load it."""

    @property
    def type(self) -> ArrayType: ...

    def at(self, position: Sequence[Index]) -> Expr:
        """One element."""

    def stored_at(self, position: Sequence[Index]) -> Expr:
        """One element, which will be a `Load`."""

    def flat(self, offset: Index) -> Expr:
        """One element by its row-major offset. This puts the operand in memory."""


class Site(Protocol):
    """The result that a lowering rule is to compute."""

    @property
    def type(self) -> ArrayType: ...

    @property
    def position(self) -> Position:
        """For `lower`: the element that is wanted."""

    @property
    def buffer(self) -> Buffer:
        """For `write`: where the result goes."""

    def loop(self, shape: Shape) -> Position:
        """A position that ranges over `shape` on new axes. A dimension of size 1 gets none."""
