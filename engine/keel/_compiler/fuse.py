"""Lower a tensor program to the loop IR, deciding which values go to memory.

Equations are visited last to first, so that every use of a value is known when its turn comes. The value is then
either computed in place at each use, which fuses it into its consumers, or given a buffer and a kernel of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from keel._compiler.recomputing import repeatable
from keel._core import loops
from keel._core.dtypes import UINT8
from keel._core.loops import Axis, Buffer, Call, Const, Expr, Index, Kernel, Load, Operand, Position, Step, Store
from keel._core.plans import Action, Host, Plan
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._core.types import ArrayType, Shape
from keel._primitives.elementwise import stop_gradient_p

_MOST_REPEATS = 8


class _Use(Expr):
    """An element that a kernel needs. It is a placeholder until its definition becomes its one argument."""

    __slots__ = ("flat", "kernel", "position", "stored")

    def __init__(self, var: Var, kernel: Var, position: Position, *, stored: bool, flat: bool) -> None:
        super().__init__(var.type.dtype, position)
        self.args = ()
        self.kernel, self.position, self.stored, self.flat = kernel, position, stored, flat

    def with_args(self, args: tuple[Expr, ...]) -> Expr:
        return args[0]


@dataclass
class _Site:
    fusion: _Fusion
    type: ArrayType
    kernel: Var
    position: Position = ()
    stored: bool = False

    @property
    def buffer(self) -> Buffer:
        return self.fusion.buffers[self.kernel]

    def loop(self, shape: Shape) -> Position:
        trips, position = self.fusion.evaluations(self.position), []
        for size in shape:
            axis, trips = Axis(size), trips * size
            self.fusion.trips[axis] = trips
            position.append(loops.ZERO if size == 1 else Index([(axis, 1)]))
        return tuple(position)


@dataclass
class _Operand:
    site: _Site
    atom: Atom

    @property
    def type(self) -> ArrayType:
        return self.atom.type

    def at(self, position: Sequence[Index]) -> Expr:
        return self._use(tuple(position), self.site.stored, False)

    def stored_at(self, position: Sequence[Index]) -> Expr:
        return self._use(tuple(position), True, False)

    def flat(self, offset: Index) -> Expr:
        return self._use((offset,), True, True)

    def _use(self, position: Position, stored: bool, flat: bool) -> Expr:
        if isinstance(self.atom, Literal):
            return Const(self.atom.value.item(), self.type.dtype)
        uses = self.site.fusion.uses[self.atom]
        key = (self.site.kernel, stored, flat, *(index.key() for index in position))
        if key not in uses:
            uses[key] = _Use(self.atom, self.site.kernel, position, stored=stored, flat=flat)
        return uses[key]


@dataclass
class _CallSite:
    fusion: _Fusion
    results: list[Buffer]

    def stored(self, operand: Operand) -> Buffer:
        assert isinstance(operand, _Operand) and isinstance(operand.atom, Var)
        return self.fusion.allocate(operand.atom)

    def copy(self, operand: Operand, buffer: Buffer) -> list[Step]:
        assert isinstance(operand, _Operand)
        if not buffer.size:
            return []
        site = _Site(self.fusion, operand.type, Var(operand.type))
        position = site.loop(operand.type.shape)
        store = Store(buffer, loops.flatten(position, operand.type.shape), _Operand(site, operand.atom).at(position))
        return [Kernel(loops.axes_of(position), (store,))]

    def plan(self, program: Program, carry: range = range(0)) -> Plan:
        return self.fusion.plan(program, carry)

    def call(self, action: Action, reads: Sequence[Buffer]) -> Step:
        scratch = Buffer(UINT8, max((plan.workspace_bytes for plan in action.plans), default=0))
        return Call(action, tuple(reads), tuple(self.results), scratch)


def _is_call(equation: Equation) -> bool:
    primitive, operands, params, _ = equation
    return primitive.call is not None or primitive.runs_on_host([operand.type for operand in operands], params)


class _Fusion:
    def __init__(self, program: Program, plan: Callable[[Program, range], Plan], repeats_rows: bool) -> None:
        self.plan, self.repeats_rows, equations = plan, repeats_rows, program.equations
        self.repeatable = repeatable(equations, program.outputs)
        self.updated = {equation.operands[0] for equation in equations if equation.primitive.updates}
        self.buffers: dict[Var, Buffer] = {}
        self.uses: defaultdict[Var, dict[Hashable, _Use]] = defaultdict(dict)
        self.trips: dict[Axis, int] = {}  # How often the body of each loop runs, over all the loops around it.

    def evaluations(self, exprs: Iterable[Expr]) -> int:
        return max((self.trips[axis] for expr in exprs for axis in expr.axes), default=1)

    def allocate(self, var: Var) -> Buffer:
        return self.buffers.setdefault(var, Buffer(var.type.dtype, var.type.size, var.line))

    def fuses(self, equation: Equation, uses: Sequence[_Use]) -> bool:
        primitive, (result,) = equation.primitive, equation.results
        if result in self.buffers or primitive.lower is None or any(use.flat for use in uses):
            return False
        # A part of an array is read out before the array is updated, so that the update can be made in place.
        if any(atom in self.updated and atom.type.size > result.type.size for atom in equation.operands):
            return False
        if primitive.view:
            return True
        if any(use.stored or self.evaluations([use]) > result.type.size for use in uses):
            return False
        along_a_row = self.repeats_rows and primitive.elementwise and len({use.kernel for use in uses}) == 1
        return len(uses) == 1 or ((along_a_row or result in self.repeatable) and len(uses) <= _MOST_REPEATS)

    def call(self, equation: Equation) -> list[Step]:
        primitive, atoms, params, results = equation
        site = _CallSite(self, list(map(self.load, results)))
        operands = [_Operand(_Site(self, atom.type, Var(atom.type)), atom) for atom in atoms]
        if primitive.call is not None:
            return list(primitive.call(site, *operands, **params))
        action = Host(primitive, params, tuple(atom.type for atom in atoms), tuple(var.type for var in results))
        return [site.call(action, list(map(site.stored, operands)))]

    def lower(self, equation: Equation) -> list[Step]:
        if _is_call(equation):
            return self.call(equation)
        primitive, atoms, params, (result,) = equation
        uses = list(self.uses[result].values())

        def apply(site: _Site) -> Expr:
            assert primitive.lower is not None
            element: Expr = primitive.lower(site, *(_Operand(site, atom) for atom in atoms), **params)
            return element

        if not result.type.size or not (uses or result in self.buffers):
            return []
        if self.fuses(equation, uses):
            for use in uses:
                use.args = (apply(_Site(self, result.type, use.kernel, use.position, use.stored)),)
            return []
        buffer = self.load(result)
        site = _Site(self, result.type, result)
        if primitive.write is not None:
            return list(primitive.write(site, *(_Operand(site, atom) for atom in atoms), **params))
        site.position = site.loop(result.type.shape)
        store = Store(buffer, loops.flatten(site.position, result.type.shape), apply(site))
        return [Kernel(loops.axes_of(site.position), (store,))]

    def load(self, var: Var) -> Buffer:
        """Define each use of a variable as a load from its buffer."""
        buffer = self.allocate(var)
        for use in self.uses[var].values():
            use.args = (Load(buffer, use.position[0] if use.flat else loops.flatten(use.position, var.type.shape)),)
        return buffer


def fuse(
    program: Program, plan: Callable[[Program, range], Plan], *, repeats_rows: bool = False
) -> tuple[list[Buffer], list[Buffer], list[Step]]:
    """The buffers of the inputs and of the outputs, and the steps that fill the second from the first.

    With `repeats_rows`, a kernel that passes over a row several times computes its elements again each time, however
    dear they are. That suits a GPU, which has no bands and far more arithmetic than bandwidth.
    """
    equations: list[Equation] = []

    def copied(atom: Atom) -> Var:
        equations.append(Equation(stop_gradient_p, (atom,), {}, (Var(atom.type),)))
        return equations[-1].results[0]

    for equation in program.equations:
        if _is_call(equation):  # It takes its operands from memory, where a literal is not.
            equation = equation._replace(
                operands=tuple(copied(x) if isinstance(x, Literal) else x for x in equation.operands)
            )
        equations.append(equation)
    fusion = _Fusion(Program(program.inputs, tuple(equations), program.outputs), plan, repeats_rows)
    inputs = list(map(fusion.allocate, program.inputs))
    # Each output has its own buffer, so one that is an input, a literal or a repeat is copied.
    outputs = [
        fusion.allocate(copied(atom) if isinstance(atom, Literal) or atom in fusion.buffers else atom)
        for atom in program.outputs
    ]
    lowered = [fusion.lower(equation) for equation in reversed(equations)]
    for variable in program.inputs:
        fusion.load(variable)

    def resolved(step: Step) -> Step:
        if isinstance(step, Call):
            return step
        return step.with_roots(loops.rewrite(step.roots(), lambda e: e.args[0] if isinstance(e, _Use) else e))

    return inputs, outputs, [resolved(step) for steps in reversed(lowered) for step in steps]
