"""Rebuild a loop so that its passes do only the work that they must.

The outcome is a program that stands for the loop. It is remembered with the body, so loops that share a body still do.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from keel._compiler.hoisting import cannot_fail, hoist
from keel._compiler.rewriter import Rewriter, Simplified
from keel._compiler.sinking import Sinking
from keel._core.program import Atom, Equation, Program, Var, prune
from keel._primitives.scan import scan_p
from keel._primitives.while_loop import while_p
from keel._transforms.masks import Mask, groups

Pass: TypeAlias = Callable[[Program], Program]


def rebuild_loop(r: Rewriter, equation: Equation, simplify: Pass) -> Sequence[Atom] | None:
    primitive, operands, params, _ = equation
    body, shared = params["body"], params["shared"]
    if isinstance(body, Simplified):
        return None
    if primitive is while_p:
        return r.call(body.derived(_while, simplify, params["test"], shared), operands)
    length, carried = params["length"], params["carried"]
    if not length:
        return None
    constants = map(r.constant, operands[shared : shared + carried])
    zeros = tuple(constant is not None and not constant.value.data.any() for constant in constants)
    places: dict[tuple[Atom, bool], int] = {}
    twins = tuple(
        n if shared <= n < shared + carried else places.setdefault((x, n < shared), n) for n, x in enumerate(operands)
    )
    return r.call(body.derived(_scan, simplify, length, params["reverse"], shared, zeros, twins), operands)


def _body(equations: Iterable[Equation], outputs: Iterable[Atom]) -> Program:
    """The equations that the outputs need. Its inputs are whatever those read and do not compute."""
    kept = prune(Program((), tuple(equations), tuple(outputs)))
    made = {result for equation in kept.equations for result in equation.results}
    read = dict.fromkeys([*(x for equation in kept.equations for x in equation.operands), *kept.outputs])
    return Program(tuple(x for x in read if isinstance(x, Var) and x not in made), kept.equations, kept.outputs)


def _give_lines_to_carry(body: Program, shared: int, carried: int) -> None:
    """A pass writes the carry into the memory of these inputs, so a profile looks there for the line."""
    for before, after in zip(body.inputs[shared:], body.outputs[:carried], strict=False):
        if isinstance(after, Var):
            before.line = after.line


def _scan(
    body: Program, simplify: Pass, length: int, reverse: bool, shared: int, zeros: Mask, twins: tuple[int, ...]
) -> Program:
    """`zeros` says which carries begin as zeros. `twins` has the first input that gets the same operand as each."""
    if twins != tuple(range(len(twins))):
        merged = Rewriter()
        outputs = merged.call(body, [body.inputs[n] for n in twins])
        body = Program(body.inputs, tuple(merged.equations), outputs)
    body = simplify(body)
    _give_lines_to_carry(body, shared, len(zeros))
    wholes, carried, row_inputs = groups(body.inputs, shared, len(zeros))
    following, row_outputs = groups(body.outputs, len(zeros))
    operands = {x: Var(x.type) for x in wholes + carried}
    sequences = {x: Var(x.type.with_shape((length, *x.type.shape))) for x in row_inputs}
    carries = {x: after for x, after in zip(carried, following, strict=True) if after is not x}

    outside = Rewriter()
    equations, same = hoist(outside, body.equations, {x: operands[x] for x in operands if x not in carries})
    sinking = Sinking(equations, carries, sequences, row_outputs, same, length)
    staying = [x for x in carries if x not in sinking.totals]
    inner = _body(equations, [*(carries[x] for x in staying), *sinking.stacks])
    wholes, row_inputs = [x for x in inner.inputs if x in same], [x for x in inner.inputs if x in sequences]
    results = outside.emit_all(
        scan_p,
        [*(same[x] for x in wholes), *(operands[x] for x in staying), *(sequences[x] for x in row_inputs)],
        {
            "body": Simplified((*wholes, *staying, *row_inputs), inner.equations, inner.outputs),
            "length": length,
            "reverse": reverse,
            "shared": len(wholes),
            "carried": len(staying),
        },
    )

    last: dict[Var, Atom] = {**operands, **dict(zip(staying, results, strict=False))}
    stacks: dict[Atom, Atom] = dict([*sequences.items(), *zip(sinking.stacks, results[len(staying) :], strict=True)])
    for x, is_zero in zip(carried, zeros, strict=True):
        if x in sinking.totals:
            last[x] = sinking.total(outside, x, None if is_zero else operands[x], stacks)
    outputs = (*(last[x] for x in carried), *(sinking.stack(outside, x, stacks) for x in row_outputs))
    return Program((*operands.values(), *sequences.values()), tuple(outside.equations), outputs)


def _while(body: Program, simplify: Pass, test: Program, shared: int) -> Program:
    body, test = simplify(body), simplify(test)
    _give_lines_to_carry(body, shared, len(body.outputs))
    operands = [Var(x.type) for x in body.inputs]
    changing = [n for n, after in enumerate(body.outputs, shared) if after is not body.inputs[n]]
    steady = sorted({*range(len(operands))} - {*changing})
    outside = Rewriter()

    def hoisted(program: Program, outputs: Iterable[Atom]) -> tuple[Program, dict[Var, Atom]]:
        given: dict[Atom, Atom] = {program.inputs[n]: operands[n] for n in steady}
        equations, same = hoist(outside, program.equations, given, cannot_fail)
        inner = _body(equations, outputs)
        return inner, {x: same[x] for x in inner.inputs if x in same}

    deciding, for_test = hoisted(test, test.outputs)
    stepping, for_body = hoisted(body, [body.outputs[n - shared] for n in changing])

    def finished(inner: Program, wholes: Iterable[Var], original: Program) -> Program:
        return Simplified((*wholes, *(original.inputs[n] for n in changing)), inner.equations, inner.outputs)

    results = outside.emit_all(
        while_p,
        [*for_test.values(), *for_body.values(), *(operands[n] for n in changing)],
        {
            "test": finished(deciding, [*for_test, *(Var(x.type) for x in for_body)], test),
            "body": finished(stepping, [*(Var(x.type) for x in for_test), *for_body], body),
            "shared": len(for_test) + len(for_body),
        },
    )
    last = dict(zip(changing, results, strict=True))
    outputs = tuple(last.get(n, operands[n]) for n in range(shared, len(operands)))
    return Program(tuple(operands), tuple(outside.equations), outputs)
