"""Rendering a kernel as CUDA C."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from keel._compiler.cuda import groups
from keel._compiler.cuda.commands import ALIGNMENT
from keel._compiler.cuda.function import Function
from keel._compiler.cuda.scalars import c_type, convert, literal, operate, stored_type
from keel._core import dtypes, loops
from keel._core.dtypes import BOOL, FLOAT32, FLOAT64, HALVES, DType
from keel._core.loops import Axis, Buffer, Clamp, Const, Expr, Index, Kernel, Load, Op, Reduce, Store, extent

_MOST_BLOCKS, _MOST_LANES = 1 << 20, 8
# A float32 sum of more terms than this in each thread is carried in float64, so that its error stays small.
_LONG_SUM = 64
_ATOMIC_SUMS = {"float": "float", "double": "double", "i32": "u32", "u32": "u32", "i64": "u64", "u64": "u64"}

_Values: TypeAlias = dict[Expr, str]
"""The name of what has been computed at a point in the loops, and of each axis that is bound there."""


class Rendered(NamedTuple):
    text: str
    blocks: int
    threads: int
    buffers: tuple[Buffer, ...]


class _Team(NamedTuple):
    """Threads that share a loop: this one's number among them, and how many they are."""

    me: str
    size: int


def render_kernel(kernel: Kernel, is_aligned: Callable[[Buffer], bool]) -> Rendered:
    return _Renderer(kernel, is_aligned).render()


class _Renderer:
    def __init__(self, kernel: Kernel, is_aligned: Callable[[Buffer], bool]) -> None:
        exprs = loops.walk(kernel.roots())
        nests = [kernel.axes, *(expr.over for expr in exprs if isinstance(expr, Reduce))]
        self._kernel, self._is_aligned = kernel, is_aligned
        self._f = Function(exprs, nests, set(loops.written(kernel)))

    def render(self) -> Rendered:
        f, (axes, stores), roots = self._f, self._kernel, self._kernel.roots()
        values: _Values = {}
        if (group := groups.groups_of(self._kernel)) is None:
            passes = -(-extent(axes) // self._lanes(axes, roots, stores))
            threads = min(groups.BLOCK, -(-passes // groups.WARP) * groups.WARP)
            blocks = min(-(-passes // threads), _MOST_BLOCKS)
            team = _Team(f.let(f.index, f"blockIdx.x * {threads} + threadIdx.x"), blocks * threads)
            self._define(values, roots)
        else:
            threads = group.threads if group.threads > groups.WARP else groups.BLOCK
            each, axes = threads // group.threads, axes[len(group.rows) :]
            blocks = -(-extent(group.rows) // each)
            row = f.let(f.index, f"({f.index})blockIdx.x * {each} + threadIdx.x / {group.threads}")
            f.line(f"if ({row} >= {extent(group.rows)}) return;")
            team = _Team(f.let(f.index, f"threadIdx.x % {group.threads}"), group.threads)
            values.update(zip(group.rows, f.decode(row, [axis.extent for axis in group.rows]), strict=True))
            self._define(values, roots, team)
        self._spread(values, axes, roots, team, stores, lambda values: None)
        return Rendered(f.text(threads), blocks, threads, tuple(f.buffers))

    def _define(self, values: _Values, roots: Sequence[Expr], team: _Team | None = None) -> None:
        """Compute all that the bound axes allow. Every thread of `team` is at this point with the same values."""
        for expr in loops.walk(roots, values):
            if all(axis in values for axis in expr.axes):
                values[expr] = self._compute(values, expr, team)

    def _compute(self, values: _Values, expr: Expr, team: _Team | None) -> str:
        f = self._f
        match expr:
            case Const():
                return literal(expr.value, expr.dtype)
            case Op():
                args = [self._value(values, arg) for arg in expr.args]
                return f.let(c_type(expr.dtype), operate(expr.name, expr.dtype, args, expr.args[-1].dtype))
            case Index():
                return f.let(f.index, f.offset(expr, [values[term] for term in expr.terms]))
            case Load():
                return f.let(c_type(expr.dtype), f"{f.pointer(expr.buffer)}[{values[expr.index]}]")
            case Clamp():
                x, last = values[expr.args[0]], expr.extent - 1
                return f.let(f.index, f"{x} < 0 ? 0 : {x} > {last} ? {last} : ({f.index}){x}")
        assert isinstance(expr, Reduce)
        return self._reduce(values, expr, team if groups.is_shared(expr) else None)

    def _value(self, values: _Values, expr: Expr) -> str:
        return f"(i64){values[expr]}" if isinstance(expr, Index | loops.Bounded) else values[expr]

    def _reduce(self, values: _Values, expr: Reduce, team: _Team | None) -> str:
        f, name = self._f, expr.name
        dtype = FLOAT32 if expr.dtype in HALVES else expr.dtype
        if (name, dtype) == ("add", FLOAT32) and extent(expr.over) > _LONG_SUM * (team.size if team else 1):
            dtype = FLOAT64
        type, total = c_type(dtype), f.name()
        identity = {"add": 0, "mul": 1}.get(name, dtypes.extreme(dtype, highest=name == "min"))
        f.line(f"{type} {total} = {literal(identity, dtype)};")

        def accumulate(values: _Values) -> None:
            term = f.let(type, convert(self._value(values, expr.body), expr.dtype, dtype))
            f.line(f"{total} = {operate(name, dtype, [total, term], dtype)};")

        if team is None:
            self._nest(values, expr.over, [expr.body], accumulate)
        else:
            self._spread(values, expr.over, [expr.body], team, (), accumulate)
            partial = f"({type}*)0"
            if team.size > groups.WARP:
                f.line(f"__shared__ {type} {(partial := f.name())}[{team.size // groups.WARP}];")
            combine = f"[]({type} x, {type} y) -> {type} {{ return {operate(name, dtype, ['x', 'y'], dtype)}; }}"
            f.line(f"{total} = across<{team.size}>({total}, {combine}, {partial});")
        return f.let(c_type(expr.dtype), convert(total, dtype, expr.dtype))

    def _nest(
        self, values: _Values, axes: Sequence[Axis], roots: Sequence[Expr], body: Callable[[_Values], None]
    ) -> None:
        """Loops that one thread runs alone."""
        if not axes:
            body(values)
            return
        with self._f.loop(0, axes[0].extent) as position:
            inner = {**values, axes[0]: position}
            self._define(inner, roots)
            self._nest(inner, axes[1:], roots, body)

    def _is_packable(self, access: Load, axis: Axis, lanes: int) -> bool:
        index = access.index
        others = [index.offset, *(stride for term, stride in index.terms.items() if term is not axis)]
        return index.stride(axis) == 1 and not any(n % lanes for n in others) and self._is_aligned(access.buffer)

    def _lanes(self, axes: Sequence[Axis], roots: Sequence[Expr], stores: Sequence[Store]) -> int:
        """How many neighbours a thread takes. That pays only if nearly all of them move in packs."""
        if not axes or any(store.combine for store in stores):
            return 1
        varying = [expr for expr in loops.walk(roots) if axes[-1] in expr.axes]
        accesses = [expr for expr in varying if isinstance(expr, Load)] + [Load(s.buffer, s.index) for s in stores]
        if not accesses or any(isinstance(expr, Reduce) and groups.is_shared(expr) for expr in varying):
            return 1
        lanes = min(ALIGNMENT // max(access.dtype.itemsize for access in accesses), _MOST_LANES)
        while lanes > 1 and (
            axes[-1].extent < lanes
            or (len(axes) > 1 and axes[-1].extent % lanes)
            or not all(
                self._is_packable(access, axes[-1], lanes) for access in accesses if access.index.stride(axes[-1]) == 1
            )
        ):
            lanes //= 2
        return lanes if any(access.index.stride(axes[-1]) == 1 for access in accesses) else 1

    def _spread(
        self,
        values: _Values,
        axes: Sequence[Axis],
        roots: Sequence[Expr],
        team: _Team,
        stores: Sequence[Store],
        body: Callable[[_Values], None],
    ) -> None:
        """A team shares a nest of loops, so that neighbouring threads touch neighbouring elements."""
        f, lanes = self._f, self._lanes(axes, roots, stores)
        whole = extent(axes) // lanes * lanes
        if lanes > 1:
            with f.loop(team.me, whole // lanes, team.size) as flat:
                *outer, last = f.decode(flat, [*(axis.extent for axis in axes[:-1]), axes[-1].extent // lanes])
                inner = values.copy()
                inner.update(zip(axes[:-1], outer, strict=True))
                self._define(inner, roots)
                self._packs(inner, axes[-1], f.let(f.index, f"{last} * {lanes}"), lanes, roots, stores, body)
        if lanes == 1 or whole < extent(axes):
            with f.loop(team.me if lanes == 1 else f"{whole} + {team.me}", extent(axes), team.size) as flat:
                inner = values.copy()
                inner.update(zip(axes, f.decode(flat, [axis.extent for axis in axes]), strict=True))
                self._define(inner, roots)
                body(inner)
                for store in stores:
                    self._store(inner, store)

    def _packs(
        self,
        values: _Values,
        axis: Axis,
        start: str,
        lanes: int,
        roots: Sequence[Expr],
        stores: Sequence[Store],
        body: Callable[[_Values], None],
    ) -> None:
        """Some neighbours along an axis: wide loads, then each lane's arithmetic, then wide stores."""
        f = self._f

        def pack_at(access: Load) -> tuple[str, str]:
            type = f"Pack<{stored_type(access.dtype)}, {lanes}>"
            first = f.offset(access.index, [start if term is axis else values[term] for term in access.index.terms])
            return type, f"({f.pointer(access.buffer)} + ({first}))"

        loaded: _Values = {}
        for load in loops.walk(roots, values):
            if isinstance(load, Load) and load.index.stride(axis) == 1 and load.axes <= {axis, *values}:
                type, address = pack_at(load)
                loaded[load] = f.let(type, f"*(const {type}*){address}")
        packed = {
            n: f.name() for n, store in enumerate(stores) if Load(store.buffer, store.index).index.stride(axis) == 1
        }
        for n, name in packed.items():
            f.line(f"Pack<{stored_type(stores[n].buffer.dtype)}, {lanes}> {name};")
        with f.loop(0, lanes, unrolled=True) as lane:
            inner = {**values, axis: f.let(f.index, f"{start} + {lane}")}
            inner |= {load: f.let(c_type(load.dtype), f"{pack}.lane[{lane}]") for load, pack in loaded.items()}
            self._define(inner, roots)
            body(inner)
            for n, store in enumerate(stores):
                if n in packed:
                    f.line(f"{packed[n]}.lane[{lane}] = {self._value(inner, store.value)};")
                else:
                    self._store(inner, store)
        for n, name in packed.items():
            type, address = pack_at(Load(stores[n].buffer, stores[n].index))
            f.line(f"*({type}*){address} = {name};")

    def _store(self, values: _Values, store: Store) -> None:
        f, dtype, value = self._f, store.buffer.dtype, self._value(values, store.value)
        element = f"{f.pointer(store.buffer)}[{values[store.index]}]"
        if store.combine in (None, "set"):
            statement = f"{element} = {value};"
        elif store.combine == "add" and (type := _ATOMIC_SUMS.get(c_type(dtype))):
            statement = f"atomicAdd(({type}*)&{element}, ({type}){value});"
        else:
            statement = f"update(&{element}, {_change(str(store.combine), dtype, value)});"
        f.line(statement if store.guard is loops.ALWAYS else f"if ({values[store.guard]}) {statement}")


def _change(name: str, dtype: DType, value: str) -> str:
    """A function from what is in memory to what takes its place."""
    type, old = stored_type(dtype), "(bool)old" if dtype == BOOL else "old"
    return f"[&]({type} old) -> {type} {{ return {operate(name, dtype, [old, value], dtype)}; }}"
