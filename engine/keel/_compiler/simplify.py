"""Fold constants, drop operations that change nothing, and compute each repeated expression once."""

from collections.abc import Hashable

from keel._core.primitive import EAGER
from keel._core.program import Atom, Equation, Literal, Program, Var, prune
from keel._primitives import arithmetic, elementwise, views


def simplify(program: Program) -> Program:
    """Every rule here is exact: none changes a result, even for NaN, infinity or the sign of zero."""
    replaced: dict[Atom, Atom] = {}
    uniform: dict[Atom, Literal] = {}  # Arrays that hold one value throughout.
    seen: dict[Hashable, tuple[Var, ...]] = {}
    equations = []

    def constant(atom: Atom) -> Literal | None:
        return atom if isinstance(atom, Literal) else uniform.get(atom)

    for primitive, given, params, results in prune(program).equations:
        operands = tuple(replaced.get(atom, atom) for atom in given)
        constants = list(map(constant, operands))
        if primitive.elementwise and all(constants):
            folded = Literal(EAGER.run(primitive.bind, *(c.value for c in constants if c), **params))
            primitive, operands, params = views.broadcast_p, (folded,), {"shape": results[0].type.shape, "axes": ()}
        equation = Equation(primitive, operands, params, results)
        key = (primitive, tuple(map(_identity, operands)), tuple(params.items()))
        if same := _unchanged(equation, constants):
            replaced[results[0]] = same
        elif key in seen:
            replaced.update(zip(results, seen[key], strict=True))
        else:
            equations.append(equation)
            if not equation.has_effects():
                seen[key] = results
            if primitive.view and operands and (value := constant(operands[0])):
                uniform[results[0]] = value
    outputs = tuple(replaced.get(atom, atom) for atom in program.outputs)
    return prune(Program(program.inputs, tuple(equations), outputs))


def _identity(atom: Atom) -> Hashable:
    # By bits, since 0.0 == -0.0 and NaN != NaN.
    return (atom.type.dtype, atom.value.data.tobytes()) if isinstance(atom, Literal) else atom


_IDENTITY_IF_TYPE_IS_KEPT = {elementwise.convert_p, elementwise.stop_gradient_p, views.broadcast_p, views.reshape_p}


def _unchanged(equation: Equation, constants: list[Literal | None]) -> Atom | None:
    """The operand that equals the result, if there is one."""
    primitive, operands, _, results = equation
    ones = [constant is not None and constant.value.data == 1 and constant.type.kind != "c" for constant in constants]
    if primitive in _IDENTITY_IF_TYPE_IS_KEPT or (primitive in (arithmetic.mul_p, arithmetic.div_p) and ones[1]):
        candidate = operands[0]
    elif (primitive is arithmetic.mul_p and ones[0]) or (
        primitive is elementwise.select_p and operands[1] is operands[2]
    ):
        candidate = operands[1]
    else:
        return None
    return candidate if candidate.type.matches(results[0].type) else None
