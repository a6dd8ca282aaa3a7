"""Rendering a kernel as the body of an LLVM function.

At most one loop around an expression is vectorised, and the expression is a vector exactly if it depends on that
loop's axis. What is left of a ragged extent runs once as a narrower vector, so no lane lies outside an array.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from keel._compiler.cpu.approximations import approximate
from keel._compiler.cpu.builder import Builder, Count, Value, constant, count
from keel._compiler.cpu.halves import through_float32
from keel._compiler.cpu.operations import operate
from keel._compiler.cpu.steps import Span, StepFunction
from keel._compiler.cpu.traffic import Traffic
from keel._compiler.cpu.vectors import Vector, kernel_lanes, reduction_lanes, scattered
from keel._compiler.memory import ALIGNMENT
from keel._core import dtypes, loops
from keel._core.dtypes import BOOL, FLOAT32, FLOAT64, HALVES, INT64, UINT8
from keel._core.loops import Axis, Buffer, Clamp, Const, Expr, Index, Kernel, Load, Op, Reduce, Store

_SHORTEST_STREAMED_RUN = 1024
# A float32 sum of more terms than this in each lane is carried in float64, so its error does not grow with its length.
_LONG_SUM = 64
# Wider registers count as this many lanes, so that a sum is no less accurate on a machine that has them.
_COUNTED_LANES = 8
# A reduction over a window of a few elements is written out.
_UNROLLED, _SHORT_BODY = 4, 16


class _Scope(NamedTuple):
    """What has been computed at a point in the loops.

    The vector axis holds the position of its first lane, and an index holds the part that all lanes share.
    """

    values: dict[Expr, Value]
    bound: frozenset[Axis] = frozenset()
    vector: Axis | None = None
    lanes: int = 1


_Body: TypeAlias = Callable[[_Scope, Value | None], Value | None]


def _in_native_operations(roots: Sequence[Expr]) -> list[Expr]:
    if any(expr.dtype in HALVES for expr in loops.walk(roots)):
        roots = loops.rewrite(roots, through_float32)
    return loops.rewrite(roots, approximate)


class KernelRenderer(StepFunction):
    def __init__(self, builder: Builder, span: Span, lanes: int, traffic: Traffic) -> None:
        super().__init__(builder, span)
        self._lanes, self._traffic, self._streams = lanes, traffic, False
        self._cut: Axis | None = None
        self._width = 1

    def kernel(self, kernel: Kernel) -> None:
        def body(scope: _Scope, _: Value | None) -> None:
            for store in kernel.stores:
                self._store(scope, store)
            if scope.lanes == self._width > 1:
                self._fetch(scope, loops.dense_index(kernel.axes))

        kernel = kernel.with_roots(_in_native_operations(kernel.roots()))
        self._cut = kernel.axes[0] if self.span else None
        vector = kernel_lanes(kernel, self._lanes)
        self._width = vector.lanes
        self._nest(_Scope({}), kernel.axes, kernel.roots(), vector, None, body)
        if self._streams:
            self.builder.lines.append("fence seq_cst")  # Other threads do not see streamed stores in order without it.

    def _fetch(self, scope: _Scope, index: Index) -> None:
        for buffer, distance in self._traffic.fetched:
            start = self._address(buffer, count(self.builder.add(self._compute(scope, index), distance)))
            for line in range(0, scope.lanes * buffer.dtype.itemsize, ALIGNMENT):
                self.builder.prefetch(self.builder.address(start, line), keep=self._traffic.revisits)

    def _nest(
        self,
        scope: _Scope,
        axes: Sequence[Axis],
        roots: Sequence[Expr],
        vector: Vector,
        carry: Value | None,
        body: _Body,
    ) -> Value | None:
        """Loop over `axes`, one of them a vector at a time, computing `roots` as far out as their axes allow."""
        for expr in loops.walk(roots, scope.values):
            if expr.axes <= scope.bound:
                scope.values[expr] = self._compute(scope, expr)
        if not axes:
            return body(scope, carry)
        b, axis, step = self.builder, axes[0], vector.lanes if axes[0] is vector.axis else 1

        def iteration(start: Count, carry: Value | None, width: int = step) -> Value | None:
            inner = scope._replace(values={**scope.values, axis: count(start)}, bound=scope.bound | {axis})
            if width > 1:
                inner = inner._replace(vector=axis, lanes=width)
            return self._nest(inner, axes[1:], roots, vector, carry, body)

        if axis is self._cut:
            self._block(step, iteration)
            return None
        whole = axis.extent - axis.extent % step
        if (
            carry
            and loops.extent(axes) <= _UNROLLED * vector.lanes
            and len(loops.walk(roots, scope.values)) <= _SHORT_BODY
        ):
            for start in range(0, whole, step):
                carry = iteration(start, carry)
        elif whole:
            with b.loop(0, whole, step, [carry] if carry else []) as loop:
                carry = iteration(loop.index, loop.carried[0] if carry else None)
                loop.carried = [carry] if carry else []
        return iteration(whole, carry, axis.extent - whole) if whole < axis.extent else carry

    def _block(self, step: int, iteration: Callable[[Count, None, int], object]) -> None:
        """The outermost loop, over a block's range."""
        b, (begin, end) = self.builder, self.range(0)
        rests = sorted({length % step for length in self.span} - {0})
        rest = b.binary("and", count(b.integer("sub", end, begin)), count(step - 1)) if rests else 0
        whole = b.integer("sub", end, rest)
        if max(self.span) >= step:
            some = constant(True, BOOL) if min(self.span) >= step else b.compare("ne", begin, whole)
            with b.when(some), b.loop(begin, whole, step) as loop:
                iteration(loop.index, None, step)
        for width in rests:
            with b.when(b.compare("eq", rest, width)):
                iteration(whole, None, width)

    def _compute(self, scope: _Scope, expr: Expr) -> Value:
        b = self.builder
        match expr:
            case Op():
                return operate(b, expr.name, expr.dtype, [self._value(scope, arg) for arg in expr.args])
            case Const():
                return constant(expr.value, expr.dtype)
            case Index():
                shared = [(scope.values[term], stride) for term, stride in expr.terms.items()]
                return self._sum(constant(expr.offset, INT64), [pair for pair in shared if pair[0].lanes == 1])
            case Load():
                if scope.vector is not None and scattered(expr.index, scope.vector):
                    return b.pack(self._load(expr.buffer, at, 1) for at in self._lane_offsets(scope, expr.index))
                return self._load(
                    expr.buffer, scope.values[expr.index], scope.lanes if scope.vector in expr.axes else 1
                )
            case Clamp():
                raised = operate(b, "max", INT64, [self._value(scope, expr.args[0]), constant(0, INT64)])
                return operate(b, "min", INT64, [raised, constant(expr.extent - 1, INT64)])
        assert isinstance(expr, Reduce)
        return self._reduce(scope, expr)

    def _value(self, scope: _Scope, expr: Expr) -> Value:
        """The value in every lane, also of an index."""
        if not isinstance(expr, Index) or scope.vector not in expr.axes:
            return scope.values[expr]
        stride = expr.terms.get(scope.vector, 0) if scope.vector else 0
        steps = Value(f"<{', '.join(f'i64 {lane * stride}' for lane in range(scope.lanes))}>", INT64, scope.lanes)
        varying = [(scope.values[term], stride) for term, stride in expr.terms.items() if scope.values[term].lanes > 1]
        return self._sum(scope.values[expr], [(steps, 1), *varying])

    def _sum(self, total: Value, terms: Sequence[tuple[Value, int]]) -> Value:
        for value, stride in terms:
            scaled = value if stride == 1 else operate(self.builder, "mul", INT64, [value, constant(stride, INT64)])
            total = scaled if total.ref == "0" else operate(self.builder, "add", INT64, [total, scaled])
        return total

    def _lane_offsets(self, scope: _Scope, index: Index) -> list[Value]:
        stride = index.stride(scope.vector) if scope.vector else 0
        if stride is None:
            offsets = self._value(scope, index)
            return [self.builder.lane(offsets, lane) for lane in range(scope.lanes)]
        return [self._sum(scope.values[index], [(constant(lane * stride, INT64), 1)]) for lane in range(scope.lanes)]

    def _address(self, buffer: Buffer, offset: Value) -> str:
        return self.builder.address(self.pointer(buffer), offset, UINT8 if buffer.dtype == BOOL else buffer.dtype)

    def _load(self, buffer: Buffer, offset: Value, lanes: int, *, reuse: bool = True) -> Value:
        stored = UINT8 if buffer.dtype == BOOL else buffer.dtype
        loaded = self.builder.load(self._address(buffer, offset), stored, lanes, reuse=reuse)
        return operate(self.builder, "convert", BOOL, [loaded]) if buffer.dtype == BOOL else loaded

    def _store(self, scope: _Scope, store: Store) -> None:
        b, buffer, index = self.builder, store.buffer, store.index
        assert isinstance(index, Index)
        value = b.splat(self._value(scope, store.value), scope.lanes)
        if store.combine:
            value = self._combined(scope, store, value)
        if buffer.dtype == BOOL:
            value = operate(b, "convert", UINT8, [value])
        pieces = [(value, scope.values[index])]
        if scope.vector is not None and scattered(index, scope.vector):
            pieces = [(b.lane(value, lane), offset) for lane, offset in enumerate(self._lane_offsets(scope, index))]
        for piece, offset in pieces:
            manner = "align 1"
            if alignment := self._streaming_alignment(scope, store, piece):
                manner, self._streams = f"align {alignment}, !nontemporal !{{i32 1}}", True
            b.store(piece, self._address(buffer, offset), manner)

    def _combined(self, scope: _Scope, store: Store, value: Value) -> Value:
        """What a store leaves in memory. Its lanes are neighbours, so no two of them meet the same element."""
        assert store.combine is not None
        old, new, guard = Expr(value.dtype), Expr(value.dtype), Expr(BOOL)
        result = new if store.combine == "set" else old.op(store.combine, new)
        roots = _in_native_operations([result if store.guard is loops.ALWAYS else guard.select(result, old)])
        loaded = self._load(store.buffer, scope.values[store.index], value.lanes, reuse=False)
        inner = scope._replace(values={old: loaded, new: value, guard: self._value(scope, store.guard)})
        for expr in loops.walk(roots, inner.values):
            inner.values[expr] = self._compute(inner, expr)
        return inner.values[roots[0]]

    def _streaming_alignment(self, scope: _Scope, store: Store, piece: Value) -> int | None:
        """The alignment of a store that should bypass the caches. Such a store faults unless it is aligned.

        Whatever is written at this size lies in the workspace or in a block of the pool, and so starts aligned.
        """
        if store.buffer not in self._traffic.streamed or store.combine:
            return None
        if scope.vector is None or piece.lanes != self._width or scope.vector.extent < _SHORTEST_STREAMED_RUN:
            return None
        assert isinstance(store.index, Index)
        steps = [store.index.offset, *(step for term, step in store.index.terms.items() if term is not scope.vector)]
        if any(step % self._lanes for step in (*steps, *(self.span[:1] if scope.vector is self._cut else ()))):
            return None
        return min(self._lanes * piece.dtype.itemsize, ALIGNMENT)

    def _reduce(self, scope: _Scope, expr: Reduce) -> Value:
        b, name, dtype = self.builder, expr.name, expr.dtype
        identity = {"add": 0, "mul": 1}.get(name, dtypes.extreme(dtype, highest=name == "min"))
        # Under a vector axis each lane has its own reduction. Otherwise the lanes can share one between them.
        separate = scope.vector in expr.axes
        shared = Vector(None, 1) if separate else reduction_lanes(expr, self._lanes)
        width = scope.lanes if separate else shared.lanes
        if not separate:
            scope = scope._replace(vector=None, lanes=1)
        counted = max(1, shared.lanes * _COUNTED_LANES // max(self._lanes, _COUNTED_LANES))
        terms = loops.extent(expr.over[:-1]) * -(-expr.over[-1].extent // counted)
        carried = FLOAT64 if (name, dtype) == ("add", FLOAT32) and terms > _LONG_SUM else dtype

        def converted(x: Value, to: dtypes.DType) -> Value:
            return x if x.dtype == to else operate(b, "convert", to, [x])

        def accumulate(inner: _Scope, total: Value | None) -> Value:
            assert total is not None
            term = converted(b.splat(self._value(inner, expr.body), inner.lanes), carried)
            return operate(b, name, carried, [total, b.resized(term, width, identity)])

        total = self._nest(scope, expr.over, [expr.body], shared, constant(identity, carried, width), accumulate)
        assert total is not None
        while not separate and total.lanes > 1:
            half = total.lanes // 2
            total = operate(b, name, carried, [b.shuffle(total, total, range(n, n + half)) for n in (0, half)])
        return converted(total, dtype)
