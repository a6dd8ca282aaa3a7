"""Counting the floating-point operations of a traced program, in all and between marks."""

import math
from collections import Counter

from keel._core import dtypes
from keel._core.primitive import Primitive
from keel._core.program import Equation, Program, programs_in
from keel._primitives.rules import no_derivative

_FREE = {"stop_gradient", "select", "convert", "bitcast", "real", "imag", "complex"}
_ONCE_FOR_EACH_ELEMENT = {
    "reduce_sum", "reduce_prod", "reduce_max", "reduce_min", "argmax", "argmin", "cumsum", "cumprod", "cummax",
    "cummin", "cumlogsumexp", "overlap_add",
}  # fmt: skip

mark_p = Primitive(
    "mark",
    infer=lambda **_: [],
    evaluate=lambda **_: [],
    jvp=no_derivative,
    batch=lambda primitive, *_, **params: (primitive.bind(**params), []),
    multiple_results=True,
    has_effects=True,
    built_in=False,
)
"""Begins or ends the stretch of equations with a `label`. It stays in place in loops, and under jit and vmap."""


def count_flops(program: Program) -> Counter[int | None]:
    """The operations of each label's stretches, and under None those of the whole program.

    A product counts a multiplication and an addition for each term; any other operation on floats counts one. A branch
    counts its dearest side, and a loop of unknown length one pass. Moving data, sorting and factorising count nothing.
    """
    total: Counter[int | None] = Counter()
    labels: set[int | None] = {None}
    for equation in program.equations:
        if equation.primitive is mark_p:
            (labels.add if equation.params["begins"] else labels.discard)(equation.params["label"])
            continue
        inner = _of_programs(equation)
        flops = inner[None] + _of_primitive(equation)
        total.update({**inner, **dict.fromkeys(labels, flops)})
    return total


def _of_programs(equation: Equation) -> Counter[int | None]:
    parts = list(map(count_flops, programs_in(equation.params)))
    if equation.primitive.name == "switch":
        return max(parts, key=lambda part: part[None])
    passes = equation.params["length"] if equation.primitive.name == "scan" else 1
    return Counter({label: flops * passes for label, flops in sum(parts, Counter[int | None]()).items()})


def _of_primitive(equation: Equation) -> int:
    primitive, operands, params, results = equation
    if not results or not any(dtypes.kind(operand.type.dtype) in "fc" for operand in operands):
        return 0
    shapes, outputs = [operand.type.shape for operand in operands], math.prod(results[0].type.shape)
    if primitive.name == "dot_general":
        return 2 * outputs * math.prod(shapes[0][axis] for axis in params["left_contract"])
    if primitive.name == "convolution":
        # The zeros between the elements of a dilated input are no terms.
        return 2 * outputs * math.prod(shapes[1][:-2]) // math.prod(params["input_dilation"])
    if primitive.name == "pool":
        return outputs * math.prod(params["sizes"])
    if primitive.name in _ONCE_FOR_EACH_ELEMENT:
        return math.prod(shapes[0])
    return outputs if primitive.elementwise and primitive.name not in _FREE else 0
