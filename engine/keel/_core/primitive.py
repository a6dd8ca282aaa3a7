"""Primitives, and the one `bind` that hands each of them to the current trace."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from keel import errors
from keel._core.array import Array, ConcreteArray, HostArray
from keel._core.config import config
from keel._core.dtypes import NDArray
from keel._core.source import MISTAKES, locate
from keel._core.source import user_line as user_line
from keel._core.types import ArrayType
from keel._cuda import runtime

Rule: TypeAlias = Callable[..., Any]
Params: TypeAlias = dict[str, Any]

PRIMITIVES: dict[str, Primitive] = {}


@dataclass(eq=False, repr=False)
class Primitive:
    """An operation that the transformations and the compiler know by its rules.

    Operands are arrays; parameters are hashable Python values, fixed when a program is traced. Where
    `multiple_results` is set, rules take and return a list in place of each single result.
    """

    name: str
    _: KW_ONLY
    infer: Rule
    """(*types, **params) → type. It rejects all that is invalid: compiled code relies on it to stay in bounds."""
    evaluate: Rule
    """(*ndarrays, **params) → ndarray."""
    jvp: Rule
    """(primitive, primals, tangents, **params) → (result, tangent). A tangent of None is zero."""
    batch: Rule
    """(primitive, operands, axes, **params) → (result, axis). An axis of None is not mapped."""
    sees_axis: bool = False
    """`batch` gets the `MappedAxis` in place of the primitive, and runs whenever the parameters use its name."""
    transpose: Rule | None = None
    """(cotangent, *operands, **params) → a cotangent or None for each. Linear operands arrive as their types."""
    is_linear: Callable[[Sequence[bool]], bool] = lambda chosen: True
    """Whether a primitive that has `transpose` is linear in the chosen operands together."""
    split: Rule | None = None
    """(trace, operands, **params) → results. Partial evaluation, for a primitive that holds a program."""

    trim: Rule | None = None
    """(equation, which results are used, whether effects are) → an equation that computes less of its program."""

    # A primitive reaches machine code by one of the next four. With none, compiled code calls `evaluate`.
    lower: Rule | None = None
    """(element, *operands, **params) → the loop IR expression for one element of the result. It can be fused."""
    write: Rule | None = None
    """(target, *operands, **params) → the loop IR steps that fill the whole result."""
    expand: Rule | None = None
    """(*arrays, **params) → result, in terms of other primitives."""

    call: Rule | None = None
    """(site, *operands, **params) → the loop IR steps of a primitive that runs other programs."""
    on_host: Rule | None = None
    """(*types, **params) → whether compiled code must call `evaluate` for these operands all the same."""
    exchange: Rule | None = None
    """(member, *operands, *results, **params but axis_name). A collective, on the very buffers of compiled code."""

    on_gpu: Rule | None = None
    """(*arrays, **params) → result, eagerly, while its GPU is the default device. Without it, it is compiled alone."""
    gpu_kernel: Rule | None = None
    """(gpu, memories, types, params) → a list of memories. On a GPU it takes the place of `evaluate`."""
    across_devices: Rule | None = None
    """(*arrays, **params) → results, eagerly, for a primitive that chooses its own devices where there are several."""

    multiple_results: bool = False
    has_effects: bool = False
    """It does something besides giving results, so it is never dropped, merged with a twin or reordered."""
    updates: bool = False
    """Its result is its first operand with a part changed, and its first step copies that operand."""
    elementwise: bool = False
    view: bool = False
    """Its lowering is arithmetic on indices alone, so repeating it costs nothing."""

    built_in: bool = True
    """A user's primitive is not listed, so it may have any name, and a stored program cannot name it."""

    def __post_init__(self) -> None:
        if self.built_in and PRIMITIVES.setdefault(self.name, self) is not self:
            raise ValueError(f"There is already a primitive named {self.name!r}.")

    def bind(self, *operands: Array, **params: Any) -> Any:
        return CURRENT.trace.process(self, operands, params)

    def __call__(self, *operands: Array, **params: Any) -> Array:
        """`bind`, for a primitive with one result."""
        result: Array = self.bind(*operands, **params)
        return result

    def runs_on_host(self, types: Sequence[ArrayType], params: Params) -> bool:
        if not (self.lower or self.write or self.expand or self.call):
            return True
        return self.on_host is not None and bool(self.on_host(*types, **params))

    def listed(self, results: Any) -> list[Any]:
        return list(results) if self.multiple_results else [results]

    def unlisted(self, results: list[Any]) -> Any:
        return results if self.multiple_results else results[0]

    def __repr__(self) -> str:
        return self.name


class MappedAxis(NamedTuple):
    size: int
    name: Hashable = None


class Trace:
    """An interpreter of primitives. It is current inside its `with` block, and ends with it.

    Traces nest. Each one handles its own tracers, takes every other array for a constant, and does its work by
    binding primitives under its parent.
    """

    parent: Trace
    named_axes: tuple[MappedAxis, ...] = ()
    """The axes that collectives can name here, outermost first."""
    revived: frozenset[int] = frozenset()
    """The ids of the tracers that may be used here although their own trace has ended."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.ended = False

    @property
    def has_values(self) -> bool:
        """Whether Python can branch on the arrays that reach a function under it."""
        return self is EAGER

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        raise NotImplementedError

    def run(self, function: Rule, /, *args: Any, **kwargs: Any) -> Any:
        """Call a function with this trace as the current one."""
        previous, CURRENT.trace = CURRENT.trace, self
        try:
            return function(*args, **kwargs)
        finally:
            CURRENT.trace = previous

    def __enter__(self) -> Self:
        self.parent, CURRENT.trace = CURRENT.trace, self
        self.named_axes = self.parent.named_axes + self.named_axes
        self.revived |= self.parent.revived
        return self

    def __exit__(self, *exception: object) -> None:
        # A cached program may keep this trace alive, and must not keep the arrays of the traces around it too.
        CURRENT.trace, self.parent = self.parent, EAGER
        self.ended = True


_NOT_A_NUMBER = (
    errors.ConcretizationTypeError,
    "it cannot become a Python number. Use .astype to change its dtype, or return it and convert the result.",
)
_REMEDIES: dict[str, tuple[type[TypeError], str]] = {
    "bool": (
        errors.TracerBoolConversionError,
        "Python cannot branch on it. Choose with keel.numpy.where or keel.lax.cond, loop with keel.lax.while_loop, "
        "or make the argument static (static_argnums in jit, in_axes=None in vmap).",
    ),
    "index": (
        errors.TracerIntegerConversionError,
        "it cannot be a size, a slice bound or an index into a list. Shapes are fixed when a function is traced: "
        "use Python integers for them, and name such arguments in jit's static_argnums. To loop that many times, "
        "use keel.lax.fori_loop; to index by it, make the list an array.",
    ),
    "int": _NOT_A_NUMBER,
    "number": _NOT_A_NUMBER,
    "array": (errors.TracerArrayConversionError, "NumPy cannot read it. Call keel.numpy in place of numpy."),
}


class Tracer(Array):
    """Stands for an array inside a transformation."""

    __slots__ = ("owner",)

    owner: Trace

    def origin(self) -> str:
        return ""

    def check_alive(self) -> None:
        if self.owner.ended and id(self) not in CURRENT.trace.revived:
            raise self.leak_error()

    def leak_error(self) -> errors.UnexpectedTracerError:
        error = errors.UnexpectedTracerError(
            f"{user_line()}: this {self.type}{self.origin()} leaked out of {self.owner.name}. A transformed function "
            "must return what it computes, not store it in a global, a list or an attribute, or pass it to a thread."
        )
        error.owner = self.owner
        return error

    def concrete(self, use: str) -> NDArray:
        self.check_alive()
        error, remedy = _REMEDIES[use]
        raise error(f"{user_line()}: this {self.type}{self.origin()} is traced by {self.owner.name}, so {remedy}")

    def __repr__(self) -> str:
        return f"Traced<{self.type}>"


class _Eager(Trace):
    """The outermost trace: it runs each primitive at once."""

    def process(self, primitive: Primitive, operands: Sequence[Array], params: Params) -> Any:
        if (runtime._found != [] and runtime.gpus()) or config.num_cpu_devices > 1:  # `devices.several`, less a call.
            from keel._transforms import placed  # It is built on the primitives.

            return primitive.unlisted(placed.process(primitive, operands, params))
        data = list(map(host_data, operands))
        types = result_types(primitive, [operand.type for operand in operands], params)
        results = evaluate_checked(primitive, data, params, types)
        return list(map(HostArray, results, types)) if primitive.multiple_results else HostArray(results[0], types[0])


def result_types(primitive: Primitive, types: Sequence[ArrayType], params: Params) -> list[ArrayType]:
    """What the type rule gives, as a list. If it refuses the operands, its error gains the user's line."""
    try:
        return primitive.listed(primitive.infer(*types, **params))
    except MISTAKES as error:
        locate(error)
        raise


# NaN and infinity are results, as they are in compiled code, not occasions for a warning.
@np.errstate(all="ignore")
def evaluate_checked(
    primitive: Primitive, data: Sequence[NDArray], params: Params, types: Sequence[ArrayType]
) -> list[NDArray]:
    results = list(map(np.asarray, primitive.listed(primitive.evaluate(*data, **params))))
    for result, type in zip(results, types, strict=True):
        # Compiled code trusts an array's type, so data of another size would be read out of bounds.
        if result.shape != type.shape or result.dtype != type.dtype:
            raise RuntimeError(
                f"{primitive} computed {result.dtype} of shape {result.shape}, but its type rule says {type}."
            )
    return results


def host_data(array: Array) -> NDArray:
    if isinstance(array, HostArray):
        return array.data
    if isinstance(array, ConcreteArray):
        return array.concrete("array")
    if isinstance(array, Tracer):
        raise array.leak_error()
    raise TypeError(f"A primitive takes keel arrays, but got a {type(array).__name__}.")


EAGER = _Eager("eager evaluation")


class _Current(threading.local):
    trace: Trace = EAGER


CURRENT = _Current()


def current_trace() -> Trace:
    return CURRENT.trace
