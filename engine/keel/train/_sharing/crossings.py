"""Whether a program treats the examples of a batch apart, so that it can be given only some of them.

It is traced for two sizes of batch. The axis of an array that differs between the traces counts examples, and each
equation must carry that axis through without acting along it. What is not known to do so is taken not to.
"""

import math
from collections.abc import Sequence

import numpy as np

from keel._core.array import Array
from keel._core.dtypes import NDArray
from keel._core.program import Atom, Equation, Literal, Program, Var, programs_in, prune
from keel._primitives.call import without_calls
from keel._transforms.shapes import Traced

SIZES = 5, 7

_ALONG_NONE = {"threefry2x32", "broadcast", "transpose", "device_put", "dot_general", "slice"}
_ALONG_NONE |= {"dynamic_slice", "dynamic_update_slice"}
_ALONG_PARAMETER = {"reverse", "concatenate", "argmax", "argmin", "windows", "overlap_add", "pool", "fft"}
_ALONG_PARAMETER |= {"reduce_sum", "reduce_prod", "reduce_max", "reduce_min"}
_ALONG_PARAMETER |= {"cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp"}
_ALONG_LAST = dict.fromkeys(["sort", "argsort", "top_k", "searchsorted"], 1) | dict.fromkeys(
    ["solve", "triangular_solve", "det", "slogdet", "cholesky", "qr", "lu", "eigh", "eig", "svd", "pinv"], 2
)
_FIRST_INDEX = {"gather": 1, "scatter": 2, "scatter_add": 2}


class Crossing(Exception):
    """Its text says how one example comes to depend on others, or on its place among them."""


def check_apart(small: Traced, large: Traced) -> None:
    """Raises `Crossing` unless the traces, for batches of the two `SIZES`, treat their examples apart."""
    if len(small.captured) != len(large.captured):
        raise Crossing("it does other things for another number of examples")
    _Comparison(small.program, large.program, list(zip(small.captured, large.captured, strict=True))).check()


def _counting_axis(small: Atom, large: Atom) -> int | None:
    one, other = small.type.shape, large.type.shape
    if one == other:
        return None
    if len(one) == len(other):
        axis, *more = (axis for axis in range(len(one)) if one[axis] != other[axis])
        if not more and one[axis] * SIZES[1] == other[axis] * SIZES[0]:
            return axis
    raise Crossing


def _acts_along(equation: Equation, operand: int, axis: int) -> bool:
    name, params, rank = equation.primitive.name, equation.params, equation.operands[operand].type.ndim
    if not equation.primitive.built_in:
        return True
    if equation.primitive.elementwise or name in _ALONG_NONE:
        return False
    if name in _ALONG_PARAMETER:
        return axis in params.get("axes", [params.get("axis")])
    if name == "pad":
        return bool(params["low"][axis])
    if name == "convolution":
        return axis != rank - 2 and (operand, axis) != (0, 0)
    return axis >= rank - _ALONG_LAST.get(name, rank)


class _Constants:
    """The values in one trace that follow from no argument. Each is computed only if it is asked for."""

    def __init__(self, program: Program, captured: Sequence[Array]) -> None:
        self._given = dict(zip(program.inputs, captured, strict=False))
        self._made_by: dict[Var, Equation] = {}
        self._values: dict[Var, NDArray] = {}
        for equation in program.equations:
            if all(map(self.has, equation.operands)):
                self._made_by |= dict.fromkeys(equation.results, equation)

    def has(self, atom: Atom) -> bool:
        return isinstance(atom, Literal) or atom in self._given or atom in self._made_by

    def value(self, atom: Atom) -> NDArray:
        if isinstance(atom, Literal) or atom in self._given:
            return np.asarray(atom.value if isinstance(atom, Literal) else self._given[atom])
        if atom not in self._values:
            primitive, operands, params, results = self._made_by[atom]
            with np.errstate(all="ignore"):
                computed = primitive.listed(primitive.evaluate(*map(self.value, operands), **params))
            self._values |= zip(results, map(np.asarray, computed), strict=True)
        return self._values[atom]


class _Comparison:
    def __init__(self, small: Program, large: Program, captured: Sequence[tuple[Array, Array]] = ()) -> None:
        self._small, self._large = (prune(without_calls(each), effects=False) for each in (small, large))
        self._constants = [
            _Constants(program, [pair[n] for pair in captured]) for n, program in enumerate((self._small, self._large))
        ]
        self._suspects: set[Atom] = {
            var
            for var, (one, other) in zip(self._small.inputs, captured, strict=False)
            if one is not other and not _are_equal(np.asarray(one), np.asarray(other))
        }
        """Constants that may tell the batch's size, or an example's place in it."""

    def check(self) -> None:
        small, large = self._small, self._large
        if [each.primitive for each in small.equations] != [each.primitive for each in large.equations]:
            raise Crossing("it does other things for another number of examples")
        for one, other in zip(small.equations, large.equations, strict=True):
            try:
                self._check_equation(one, other)
            except Crossing as found:
                where = f" at {one.line}" if one.line else ""
                raise Crossing(str(found) or f"its {one.primitive.name}{where} looks across examples") from None
        if not all(map(self._is_impartial, small.outputs, large.outputs)):
            raise Crossing("a result depends on the number of examples")

    def _check_equation(self, one: Equation, other: Equation) -> None:
        name, operands = one.primitive.name, list(zip(one.operands, other.operands, strict=True))
        if self._constants[0].has(one.results[0]):
            is_plain = one.primitive.elementwise or name in ("broadcast", "transpose")
            is_sized = one.params != other.params or any(a.type.shape != b.type.shape for a, b in operands)
            if (is_sized and not is_plain) or any(self._is_suspect(*pair) for pair in operands):
                self._suspects.update(one.results)
            return
        axes = [_counting_axis(*pair) for pair in operands]
        results = list(map(_counting_axis, one.results, other.results))
        own_rows = self._index_of_examples(one, axes[0]) if name in _FIRST_INDEX else None
        if own_rows is not None and not self._is_place(*operands[own_rows], one.operands[0].type.shape[axes[0] or 0]):
            raise Crossing
        if not all(self._is_impartial(*pair) for n, pair in enumerate(operands) if n != own_rows):
            raise Crossing
        if inner := list(zip(programs_in(one.params), programs_in(other.params), strict=True)):
            if name == "scan" and one.params["carried"] and one.params["length"] != other.params["length"]:
                raise Crossing
            for programs in inner:
                _Comparison(*programs).check()
        elif any(axis is not None for axis in axes) and (None in results or not _carries(one, axes, results)):
            raise Crossing

    def _index_of_examples(self, equation: Equation, axis: int | None) -> int | None:
        """Which operand of a gather or a scatter chooses among the examples of the first."""
        first = _FIRST_INDEX[equation.primitive.name]
        indexed = list(equation.params.get("axes", range(len(equation.operands) - first)))
        return first + indexed.index(axis) if axis in indexed else None

    def _is_suspect(self, small: Atom, large: Atom) -> bool:
        if isinstance(small, Literal) and isinstance(large, Literal):
            return not _are_equal(np.asarray(small.value), np.asarray(large.value))
        return small in self._suspects

    def _is_impartial(self, small: Atom, large: Atom) -> bool:
        """Whether it is no constant, or one that is the same for every example of any batch."""
        if not self._is_suspect(small, large):
            return True
        one, other = self._constants[0].value(small), self._constants[1].value(large)
        if (axis := _counting_axis(small, large)) is None:
            return _are_equal(one, other)
        first = np.take(one, range(one.shape[axis] // SIZES[0]), axis)
        return all(_are_equal(np.concatenate([first] * n, axis), x) for n, x in zip(SIZES, (one, other), strict=True))

    def _is_place(self, small: Atom, large: Atom, length: int) -> bool:
        """Whether these indices give each example its own rows, as in `x[arange(len(x)), labels]`."""
        axis = _counting_axis(small, large)
        if axis is None or small.type.shape[axis] != length or not self._constants[0].has(small):
            return False
        return bool((np.moveaxis(self._constants[0].value(small), axis, -1) == np.arange(length)).all())


def _are_equal(one: NDArray, other: NDArray) -> bool:
    return one.shape == other.shape and one.tobytes() == other.tobytes()


def _carries(equation: Equation, axes: Sequence[int | None], results: Sequence[int | None]) -> bool:
    """Whether the axes that count examples pass from the operands to the results, whole and in their order."""
    name, atoms = equation.primitive.name, (*equation.operands, *equation.results)
    pairs = zip(atoms, (*axes, *results), strict=True)
    counting = [(atom.type.shape, axis) for atom, axis in pairs if axis is not None]
    if name == "reshape":
        return len({math.prod(shape[:axis]) for shape, axis in counting}) == 1
    if name in ("scatter", "scatter_add", "dynamic_update_slice") and axes[1] is None:
        return False
    if len({shape[axis] for shape, axis in counting}) > 1:
        return False
    return name in _FIRST_INDEX or not any(
        _acts_along(equation, n, axis) for n, axis in enumerate(axes) if axis is not None
    )
