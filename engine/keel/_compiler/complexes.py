"""Write complex arithmetic in terms of real parts, so that no back end sees a complex number.

A complex buffer becomes a real one of twice the size, with the two parts of each element side by side.
"""

from collections.abc import Mapping, Sequence

from keel._core import dtypes, loops
from keel._core.loops import Buffer, Call, Const, Expr, Index, Kernel, Load, Op, Reduce, Step, Store

_Parts = tuple[Expr, Expr]


def real_twins(buffers: Sequence[Buffer]) -> dict[Buffer, Buffer]:
    return {b: Buffer(dtypes.real_of(b.dtype), 2 * b.size) for b in buffers if dtypes.kind(b.dtype) == "c"}


def _divide(a: Expr, b: Expr, c: Expr, d: Expr) -> _Parts:
    """(a + bi) / (c + di) by Smith's method, which scales by the larger part so that c² + d² cannot overflow."""
    wide = d.op("abs").op("le", c.op("abs"))
    large, small, first, second = wide.select(c, d), wide.select(d, c), wide.select(a, b), wide.select(b, a)
    by_zero = large.op("eq", 0)
    ratio = small / large
    scale = large + small * ratio
    real, imag = (first + second * ratio) / scale, (second - first * ratio) / scale
    zero = large.op("abs")
    return by_zero.select(a / zero, real), by_zero.select(b / zero, wide.select(imag, imag.op("neg")))


def _of_complex_result(expr: Expr, twins: Mapping[Buffer, Buffer]) -> _Parts:
    part = dtypes.real_of(expr.dtype)
    match expr:
        case Const():
            return Const(expr.value.real, part), Const(expr.value.imag, part)
        case Load():
            return Load(twins[expr.buffer], expr.index.scaled(2)), Load(twins[expr.buffer], expr.index.scaled(2, 1))
        case Reduce(name="add"):
            return Reduce("add", expr.over, expr.body.args[0]), Reduce("add", expr.over, expr.body.args[1])
        case Op(name="complex", args=(real, imag)):
            return real, imag
        case Op(name="convert", args=(x,)):
            return (
                (x.args[0].convert(part), x.args[1].convert(part))
                if x.kind == "c"
                else (x.convert(part), Const(0, part))
            )
        case Op(name="select", args=(condition, x, y)):
            return condition.select(x.args[0], y.args[0]), condition.select(x.args[1], y.args[1])
        case Op(name="neg", args=(x,)):
            return x.args[0].op("neg"), x.args[1].op("neg")
        case Op(name="add" | "sub" | "mul" | "div", args=(x, y)):
            (a, b), (c, d) = x.args, y.args
            if expr.name == "mul":
                return a * c - b * d, a * d + b * c
            return _divide(a, b, c, d) if expr.name == "div" else (a.op(expr.name, c), b.op(expr.name, d))
    raise RuntimeError(f"keel's compiler has no complex form of {getattr(expr, 'name', expr)}.")


def _of_real_result(expr: Op) -> Expr:
    real, imag = expr.args[0].args
    match expr.name:
        case "real" | "imag":
            return real if expr.name == "real" else imag
        case "convert" if expr.kind == "b":
            return real.convert(expr.dtype).op("or", imag.convert(expr.dtype))
        case "convert":
            return real.convert(expr.dtype)
        case "eq" | "ne":
            other = expr.args[1].args
            return real.op(expr.name, other[0]).op("and" if expr.name == "eq" else "or", imag.op(expr.name, other[1]))
    raise RuntimeError(f"keel's compiler has no complex form of {expr.name}.")


def split_complex(step: Step, twins: Mapping[Buffer, Buffer]) -> Step:
    def replace(expr: Expr) -> Expr:
        # Every complex expression becomes the operation `complex`, whose arguments its users take.
        if expr.kind == "c":
            return Op("complex", expr.dtype, _of_complex_result(expr, twins))
        return _of_real_result(expr) if isinstance(expr, Op) and expr.args[0].kind == "c" else expr

    def parted(store: Store) -> list[Store]:
        if store.buffer not in twins:
            return [store]
        assert isinstance(store.index, Index) and store.combine in (None, "add", "set")
        buffer, index = twins[store.buffer], store.index
        return [store._replace(buffer=buffer, index=index.scaled(2, n), value=store.value.args[n]) for n in range(2)]

    if isinstance(step, Call):
        return step.with_buffers(twins)
    if not isinstance(step, Kernel) or not any(expr.kind == "c" for expr in loops.walk(step.roots())):
        return step
    kernel = step.with_roots(loops.rewrite(step.roots(), replace))
    return Kernel(kernel.axes, tuple(part for store in kernel.stores for part in parted(store)))
