"""The passes over a tensor program: fold constants, apply algebra, compute repeats once, and take work out of loops."""

from collections.abc import Sequence

from keel._compiler.algebra import simplify_elementwise
from keel._compiler.padded_sums import join_padded_sums
from keel._compiler.rearranging import REARRANGING
from keel._compiler.repetition import rebuild_loop
from keel._compiler.rewriter import Rewriter, Simplified
from keel._core.program import Atom, Equation, Program, prune
from keel._primitives.scan import scan_p
from keel._primitives.while_loop import while_p


def simplify(program: Program) -> Program:
    """Takes what `inline` gives. Only `sinking` reorders arithmetic, and NaN and infinity keep their meaning."""
    if isinstance(program, Simplified):
        return program
    rewriter = Rewriter(_apply_rules)
    outputs = rewriter.call(prune(join_padded_sums(program)), program.inputs)
    return prune(Program(program.inputs, tuple(rewriter.equations), outputs))


def _apply_rules(rewriter: Rewriter, equation: Equation) -> Sequence[Atom] | None:
    primitive, operands, params, _ = equation
    if primitive is scan_p or primitive is while_p:
        return rebuild_loop(rewriter, equation, simplify)
    if primitive.elementwise:
        found = simplify_elementwise(rewriter, equation)
    elif primitive in REARRANGING:
        found = REARRANGING[primitive](rewriter, *operands, **params)
    else:
        return None
    return None if found is None else [found]
