"""Move products out of a `scan` to after it, where those of all passes are one.

A carry that only adds up products, as the gradient of a recurrent weight does, becomes a product that contracts the
passes too. That changes the order of a sum, as any product may.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from keel._compiler.rewriter import Rewriter
from keel._core.primitive import MappedAxis
from keel._core.program import Atom, Equation, Literal, Program, Var
from keel._primitives.arithmetic import add_p
from keel._primitives.dot import dot_p
from keel._primitives.reductions import sum_p
from keel._primitives.rules import skip
from keel._primitives.views import reshape_p, slice_p, transpose_p
from keel._transforms.batching import batch_program


class _Term(NamedTuple):
    """One of the values that a pass adds to a carry."""

    source: Equation
    """A product or a sum."""
    views: list[Equation]
    """From the result of `source` to the shape of the carry."""


def _bytes(atoms: Iterable[Atom]) -> int:
    return sum(atom.type.size * atom.type.dtype.itemsize for atom in atoms)


class Sinking:
    """Decides what leaves a loop, and then computes that from the loop's stacks."""

    def __init__(
        self,
        equations: Sequence[Equation],
        carries: Mapping[Var, Atom],
        rows: Collection[Atom],
        stacks: Sequence[Atom],
        same: Mapping[Atom, Atom],
        length: int,
    ) -> None:
        """`carries` has each one's value in the next pass. `same` has the values that no pass changes."""
        self._definitions: dict[Atom, Equation] = {x: equation for equation in equations for x in equation.results}
        self._uses = Counter([*carries.values(), *stacks, *(x for equation in equations for x in equation.operands)])
        self._same, self._length = same, length
        self._stored = dict.fromkeys([*rows, *(x for x in stacks if self._varies(x))])
        self.totals: dict[Var, list[_Term]] = {}
        """The carries that leave."""
        self._products: dict[Atom, Equation] = {}
        if length > 1:
            self._choose_totals(carries)
            self._choose_products(stacks)
        self.stacks = [x for x in self._stored if x not in rows and x not in self._products]
        """What the loop must stack."""

    def _varies(self, atom: Atom) -> bool:
        return not isinstance(atom, Literal) and atom not in self._same

    def _only_made_for(self, atom: Atom) -> Equation | None:
        """The equation of a value that has one use."""
        return self._definitions.get(atom) if self._uses[atom] == 1 else None

    def _terms(self, carry: Var, following: Atom) -> list[_Term]:
        """What a pass adds to a carry, if those are all products and sums, and nothing else looks at the carry."""
        terms, pending, found = [], [following], False
        while pending:
            atom, views = pending.pop(), []
            if atom is carry:
                found = True
            elif (equation := self._only_made_for(atom)) and equation.primitive is add_p:
                pending.extend(reversed(equation.operands))
            else:
                while equation and equation.primitive in (transpose_p, reshape_p):
                    views.append(equation)
                    equation = self._only_made_for(equation.operands[0])
                if not equation or equation.primitive not in (dot_p, sum_p) or not atom.type.matches(carry.type):
                    return []
                if not all(map(self._varies, equation.operands)):
                    return []
                terms.append(_Term(equation, views[::-1]))
        return terms if found and self._uses[carry] == 1 else []

    def _to_stack(self, atom: Atom) -> Atom:
        """The value whose stack gives that of `atom` as a view: one that is stored anyway, or else a small one."""
        viewed = smallest = atom
        while viewed not in self._stored:
            equation = self._definitions.get(viewed)
            if equation is None or equation.primitive not in (transpose_p, reshape_p, slice_p):
                return smallest
            viewed = equation.operands[0]
            smallest = viewed if viewed.type.size == atom.type.size else smallest
        return viewed

    def _missing(self, terms: Iterable[_Term]) -> dict[Atom, None]:
        needed = (self._to_stack(x) for term in terms for x in term.source.operands)
        return dict.fromkeys(x for x in needed if x not in self._stored)

    def _choose_totals(self, carries: Mapping[Var, Atom]) -> None:
        # The new stacks together are at most as large as the old ones and the sequences, so memory grows no faster.
        allowance = _bytes(self._stored)
        candidates = {carry: terms for carry, after in carries.items() if (terms := self._terms(carry, after))}
        for carry, terms in sorted(candidates.items(), key=lambda item: -_bytes(item[:1])):
            new = self._missing(term for term in terms if term.source.primitive is dot_p)
            # A pass that adds to a total reads and writes it. A stack that is much larger would cost more than that.
            pays = _bytes(new) <= min(allowance, 2 * _bytes([carry]) * len(terms))
            if pays and self._missing(terms).keys() <= new.keys():
                allowance -= _bytes(new)
                self._stored.update(new)
        for carry, terms in candidates.items():
            if not self._missing(terms):
                self.totals[carry] = terms

    def _choose_products(self, stacks: Sequence[Atom]) -> None:
        """Stacks that are the product of another stack and a shared matrix, as the gradient of a sequence is."""
        for atom in stacks:
            if self._varies(atom) and (equation := self._only_made_for(atom)) and equation.primitive is dot_p:
                varying = list(filter(self._varies, equation.operands))
                if len(varying) == 1 and self._to_stack(varying[0]) in self._stored:
                    self._products[atom] = equation

    def stack(self, outside: Rewriter, atom: Atom, stacks: dict[Atom, Atom]) -> Atom:
        """The values that `atom` had in all passes, given the sequences and the loop's stacks."""
        if not self._varies(atom):
            shape = (self._length, *atom.type.shape)
            return outside.broadcast(self._same.get(atom, atom), shape, range(1, len(shape)))
        if atom not in stacks:
            equation = self._definitions[atom]
            given = [
                self.stack(outside, x, stacks) if self._varies(x) else self._same.get(x, x) for x in equation.operands
            ]
            inputs = tuple(Var(x.type) for x in equation.operands)
            alone = Program(inputs, (equation._replace(operands=inputs),), (atom,))
            axes = tuple(0 if self._varies(x) else None for x in equation.operands)
            (stacks[atom],) = outside.call(batch_program(alone, MappedAxis(self._length), axes, (True,))[0], given)
        return stacks[atom]

    def total(self, outside: Rewriter, carry: Var, first: Atom | None, stacks: dict[Atom, Atom]) -> Atom:
        """The last value of a carry that has left. `first` is None if it began as zeros."""
        total, line = first, outside.line
        for source, views in self.totals[carry]:
            operands = [self.stack(outside, x, stacks) for x in source.operands]
            params = {
                name: skip(axes, 0) if name.endswith("batch") else (0, *skip(axes, 0))
                for name, axes in source.params.items()
            }
            outside.line = source.line or line
            values: dict[Atom, Atom] = {source.results[0]: outside.emit(source.primitive, *operands, **params)}
            outside.copy(views, values)
            term = values[(views[-1] if views else source).results[0]]
            total = term if total is None else outside.emit(add_p, total, term)
        outside.line = line
        assert total is not None
        return total
