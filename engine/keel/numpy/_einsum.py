"""`einsum`, as a chain of diagonals, sums and products of two operands."""

import functools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import keel
from keel._core.array import Array, type_of
from keel._core.dtypes import DTypeLike
from keel._core.types import Shape
from keel._primitives import views
from keel._primitives.promotion import cast
from keel.lax._products import PrecisionLike, contract, factors
from keel.numpy._arguments import no_out
from keel.numpy._subscripts import Equation, Label, Term, resolve, terms_and_operands
from keel.numpy._triangles import diagonal

__all__ = [
    "einsum", "einsum_path",
]  # fmt: skip


class _Factor(NamedTuple):
    """An array with a label on each axis."""

    array: Array
    labels: Term

    def axes(self, labels: Sequence[Label]) -> list[int]:
        return [self.labels.index(label) for label in labels]


def _simplified(x: Array, term: Term, sizes: dict[Label, int]) -> _Factor:
    """Without the axes that are broadcast, and with the diagonal in the place of those that share a label."""
    labels = [label for label, size in zip(term, x.shape, strict=True) if size == sizes[label]]
    x = views.reshape(x, [sizes[label] for label in labels])
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            first = labels.index(label)
            second = labels.index(label, first + 1)
            x = diagonal(x, 0, first, second)
            labels = [*labels[:first], *labels[first + 1 : second], *labels[second + 1 :], label]
    return _Factor(x, tuple(labels))


def _summed(factor: _Factor, needed: Collection[Label]) -> _Factor:
    x, labels = factor
    axes = tuple(axis for axis, label in enumerate(labels) if label not in needed)
    if not axes:
        return factor
    total = keel.numpy.any(x, axes) if x.kind == "b" else keel.lax.reduce_sum(x, axes)
    return _Factor(total, tuple(label for label in labels if label in needed))


def _product(left: _Factor, right: _Factor, needed: set[Label], output: Term) -> _Factor:
    left, right = _summed(left, needed.union(right.labels)), _summed(right, needed.union(left.labels))
    shared = [label for label in left.labels if label in right.labels]
    summed = [label for label in shared if label not in needed]
    batch = [label for label in dict.fromkeys((*output, *shared)) if label in shared and label in needed]
    rows, columns = ([label for label in side.labels if label not in shared] for side in (left, right))
    if (*batch, *columns, *rows) == output:  # In this order, the result needs no transposition.
        left, right, rows, columns = right, left, columns, rows
    labels = (*batch, *rows, *columns)
    if summed:
        summed_axes, batch_axes = ((left.axes(group), right.axes(group)) for group in (summed, batch))
        return _Factor(contract(left.array, right.array, summed_axes, batch_axes), labels)
    # With nothing to sum it is element-wise, and can be fused with its neighbours.
    return _Factor(_spread(left, labels) * _spread(right, labels), labels)


def _spread(factor: _Factor, labels: Term) -> Array:
    """The array with its axes in the order of `labels`, and an axis of size 1 for each that it lacks."""
    sizes = dict(zip(factor.labels, factor.array.shape, strict=True))
    ordered = views.transpose(factor.array, factor.axes([label for label in labels if label in sizes]))
    return views.reshape(ordered, [sizes.get(label, 1) for label in labels])


def _plan(equation: Equation, shapes: tuple[Shape, ...], optimize: Any) -> tuple[list[tuple[int, ...]], Any]:
    import opt_einsum

    letters = {label: opt_einsum.get_symbol(number) for number, label in enumerate(equation.sizes)}
    *inputs, output = ("".join(map(letters.__getitem__, term)) for term in (*equation.inputs, equation.output))
    if isinstance(optimize, bool):
        optimize = "optimal" if optimize else [(0, 1)] * (len(shapes) - 1) or [(0,)]
    elif isinstance(optimize, list | tuple):
        optimize = [tuple(step) for step in optimize if step != "einsum_path"]
    return _search(f"{','.join(inputs)}->{output}", shapes, tuple(optimize) if isinstance(optimize, list) else optimize)


@functools.lru_cache(maxsize=256)
def _search(subscripts: str, shapes: tuple[Shape, ...], optimize: Any) -> tuple[list[tuple[int, ...]], Any]:
    import opt_einsum

    if isinstance(optimize, tuple):
        _check_path(optimize, len(shapes))
    try:
        path, report = opt_einsum.contract_path(subscripts, *shapes, shapes=True, optimize=optimize)
    except KeyError:
        raise ValueError(
            f"optimize must be a bool, a path, or a strategy such as 'greedy', not {optimize!r}."
        ) from None
    return list(path), report


def _check_path(path: Sequence[tuple[int, ...]], operands: int) -> None:
    count = operands
    for step in path:
        count = count - len(step) + 1 if step and len(set(step) & set(range(count))) == len(step) else -1
    if count != 1 or not path:
        raise ValueError(
            f"The path {list(path)} does not reduce {operands} operands to one. Each step lists positions among the "
            "operands that remain, and its product goes to their end."
        )


def einsum(
    subscripts: Any,
    /,
    *operands: Any,
    out: None = None,
    optimize: Any = "auto",
    precision: PrecisionLike = None,
    preferred_element_type: DTypeLike = None,
) -> Array:
    """A sum of products in Einstein's notation: "ij,jk->ik", or `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    Axes whose subscript is not in the result are summed over. A subscript repeated in one operand takes its diagonal,
    `...` stands for any number of axes, and axes of size 1 are broadcast. `optimize` orders the products of three or
    more operands: it is a strategy of opt_einsum, a path from `einsum_path`, or False for no search.
    """
    no_out(out)
    inputs, output, values = terms_and_operands((subscripts, *operands))
    shapes = tuple(type_of(value).shape for value in values)
    equation = resolve(inputs, output, shapes)
    arrays, dtype = factors(values, precision, preferred_element_type)
    pending = [_simplified(x, term, equation.sizes) for x, term in zip(arrays, equation.inputs, strict=True)]
    for step in _plan(equation, shapes, optimize)[0] if len(pending) > 2 else [range(len(pending))]:
        product, *others = (pending[position] for position in step)
        pending = [factor for position, factor in enumerate(pending) if position not in step]
        while others:
            other = others.pop(0)
            needed = set(equation.output).union(*(factor.labels for factor in pending + others))
            product = _product(product, other, needed, equation.output)
        pending.append(product)
    result = _spread(_summed(pending[0], equation.output), equation.output)
    return result if dtype is None else cast(result, dtype)


def einsum_path(subscripts: Any, /, *operands: Any, optimize: Any = "auto") -> tuple[list[tuple[int, ...]], Any]:
    """The order in which `einsum` would multiply the operands, and a printable report of its cost."""
    inputs, output, values = terms_and_operands((subscripts, *operands))
    shapes = tuple(type_of(value).shape for value in values)
    path, report = _plan(resolve(inputs, output, shapes), shapes, optimize)
    return list(path), report
