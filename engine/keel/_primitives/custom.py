"""The primitives behind `custom_jvp` and `custom_vjp`. They keep a rule through `jit`, `vmap` and loops."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from keel._core.array import Array
from keel._core.primitive import MappedAxis, Primitive, user_line
from keel._core.program import Program
from keel._core.types import ArrayType
from keel._primitives import reductions, views
from keel._primitives.call import call_type, inlined, interpreted
from keel._primitives.rules import BatchAxes, MaybeLinear, Tangents, inserted
from keel._transforms.batching import BatchTrace, batch_program


@dataclass(frozen=True, eq=False)
class Named:
    """A Python function as a parameter."""

    name: str
    function: Callable[..., Any]

    def __repr__(self) -> str:
        return self.name


def _packed(trace: BatchTrace, arrays: Tangents, axes: BatchAxes) -> list[Any]:
    return [None if x is None else trace.pack(x, axis) for x, axis in zip(arrays, axes, strict=True)]


def _placed(trace: BatchTrace, x: Array | None, destination: int = 0) -> Any:
    if x is None:
        return None
    (whole,), (axis,) = trace.unpack([x])
    return views.place_batch(whole, axis, trace.axis.size, destination)


def _custom_batch(
    axis: MappedAxis, operands: Sequence[Array], axes: BatchAxes, *, program: Program, name: str, rule: Named
) -> Any:
    def mapped(primals: Sequence[Array], tangents: Tangents) -> list[list[Any]]:
        with BatchTrace("vmap", axis) as trace:
            pair = rule.function(_packed(trace, primals, axes), _packed(trace, tangents, axes))
        return [[_placed(trace, x) for x in group] for group in pair]

    # The rule may give a result a batched tangent even where the function's own is shared, so all are batched.
    derived, found = program.derived(batch_program, axis, tuple(axes), (True,) * len(program.outputs))
    return custom_p.bind(*operands, program=derived, name=name, rule=Named(f"vmap({rule})", mapped)), found


custom_p: Primitive = Primitive(
    "custom_derivative",
    infer=call_type,
    evaluate=interpreted,
    on_gpu=inlined,
    jvp=lambda _, primals, tangents, program, name, rule: rule.function(primals, tangents),
    # It meets unknown values where a rule applies it to tangents. There only its linear program matters.
    split=lambda _, operands, **params: inlined(*operands, **params),
    batch=_custom_batch,
    sees_axis=True,
    expand=inlined,
    multiple_results=True,
)
"""A program with a `rule` from (primals, tangents) to (results, tangents), in which None stands for zero."""


def _forward_mode(*_: Any, rule: Named, **__: Any) -> NoReturn:
    raise TypeError(
        f"{user_line()}: forward-mode differentiation (jvp, jacfwd, linearize) cannot use the custom_vjp rule {rule}, "
        "which only runs backwards. Use custom_jvp, which serves both modes."
    )


def _backward_transpose(
    cotangents: Tangents, *operands: MaybeLinear, residuals: int, rule: Named, **_: Any
) -> Tangents:
    return [*[None] * residuals, *rule.function(operands[:residuals], cotangents)]


def _backward_batch(
    axis: MappedAxis,
    operands: Sequence[Array],
    axes: BatchAxes,
    *,
    residuals: int,
    results: tuple[ArrayType, ...],
    rule: Named,
) -> Any:
    def mapped(saved: Sequence[Array], cotangents: Tangents) -> Tangents:
        with BatchTrace("vmap", axis) as trace:
            found = rule.function(
                _packed(trace, saved, axes[:residuals]), _packed(trace, cotangents, [0] * len(results))
            )
        # An operand that the examples share gets the sum of their cotangents.
        return [
            reductions.sum_p(_placed(trace, x), axes=(0,))
            if at is None and x is not None
            else _placed(trace, x, at or 0)
            for x, at in zip(found, axes[residuals:], strict=True)
        ]

    types = tuple(type.with_shape(inserted(type.shape, 0, axis.size)) for type in results)
    batched = backward_p.bind(*operands, residuals=residuals, results=types, rule=Named(f"vmap({rule})", mapped))
    return batched, [0] * len(results)


backward_p: Primitive = Primitive(
    "custom_backward",
    infer=lambda *_, results, **__: list(results),
    evaluate=_forward_mode,
    jvp=_forward_mode,
    transpose=_backward_transpose,
    batch=_backward_batch,
    sees_axis=True,
    expand=_forward_mode,
    multiple_results=True,
)
"""A linear map of which only the transpose is known: `rule` goes from (residuals, cotangents) to cotangents."""
