"""Reading the notation of `einsum`, and checking it against the operands' shapes."""

import functools
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from keel._core.types import Shape

Label: TypeAlias = Any
"""A letter, an item of a list of subscripts, or an `Unnamed` axis."""
Term: TypeAlias = tuple[Label, ...]


class Unnamed(NamedTuple):
    """One of the axes that `...` stands for, counted from its end so that they broadcast."""

    position: int

    def __repr__(self) -> str:
        return f"{self.position} of '...'"


class Equation(NamedTuple):
    inputs: tuple[Term, ...]
    output: Term
    sizes: dict[Label, int]
    """After broadcasting: an operand may have size 1 in the place of any of these."""


def terms_and_operands(arguments: Sequence[Any]) -> tuple[tuple[Term, ...], Term | None, Sequence[Any]]:
    """The input terms, the output term if one is written, and the operands, from either form of the arguments."""
    if isinstance(arguments[0], str):
        return *_parse(arguments[0]), arguments[1:]
    operands, lists = arguments[0:-1:2], list(arguments[1::2])
    lists += arguments[-1:] if len(arguments) % 2 else []
    if not operands or not all(isinstance(labels, list | tuple | range) for labels in lists):
        raise TypeError("einsum takes a string and then the operands, or each operand followed by a list of its axes.")
    terms = tuple(map(tuple, lists))
    return terms[: len(operands)], terms[-1] if len(arguments) % 2 else None, operands


@functools.lru_cache(maxsize=1024)
def _parse(subscripts: str) -> tuple[tuple[Term, ...], Term | None]:
    def term(text: str) -> Term:
        before, dots, after = text.partition("...")
        if stray := sorted(set(before + after) & set(string.punctuation)):
            raise ValueError(
                f"einsum cannot read {subscripts!r}: it has a stray {stray[0]!r} in {text!r}. Write a letter for each "
                "axis, at most one '...' in a term, commas between the operands, and '->' before the result."
            )
        return (*before, *([...] if dots else []), *after)

    inputs, arrow, output = "".join(subscripts.split()).partition("->")
    return tuple(map(term, inputs.split(","))), term(output) if arrow else None


def _written(term: Term) -> str:
    parts = ["..." if label is ... else str(label) for label in term]
    return repr("".join(parts)) if all(isinstance(x, str) or x is ... for x in term) else f"[{', '.join(parts)}]"


def _expanded(term: Term, count: int) -> Term:
    """The term with `count` axes in the place of its ellipsis."""
    if term.count(...) > 1:
        raise ValueError(f"einsum allows one '...' in a term, but got {_written(term)}.")
    return tuple(x for label in term for x in (map(Unnamed, range(-count, 0)) if label is ... else [label]))


def _sizes(inputs: Sequence[Term], shapes: Sequence[Shape]) -> dict[Label, int]:
    sizes: dict[Label, int] = {}
    for number, (term, shape) in enumerate(zip(inputs, shapes, strict=True)):
        for label, size in zip(term, shape, strict=True):
            if size != shape[term.index(label)]:
                raise ValueError(
                    f"einsum takes a diagonal over axis {label!r} of operand {number}, so its sizes must be equal, "
                    f"but the shape is {shape}."
                )
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                raise ValueError(
                    f"In einsum, axis {label!r} has size {size} in operand {number}, of shape {shape}, but size "
                    f"{sizes[label]} in an earlier one. They must be equal, or one must be 1."
                )
    return sizes


@functools.lru_cache(maxsize=1024)
def resolve(inputs: tuple[Term, ...], output: Term | None, shapes: tuple[Shape, ...]) -> Equation:
    """One label for every axis. Without an output term, the labels that occur once remain, in sorted order."""
    if len(inputs) != len(shapes):
        raise ValueError(f"The subscripts of einsum describe {len(inputs)} operands, but it got {len(shapes)}.")
    spans = [len(shape) - len(term) + term.count(...) for term, shape in zip(inputs, shapes, strict=True)]
    for number, (term, span) in enumerate(zip(inputs, spans, strict=True)):
        if span < 0 or (span and ... not in term):
            raise ValueError(
                f"In einsum, {_written(term)} does not fit operand {number}, of shape {shapes[number]}. "
                "Give each axis one subscript, or use '...' for several."
            )
    counts = Counter(label for term in inputs for label in term if label is not ...)
    if output is None:
        output = (..., *sorted(label for label, count in counts.items() if count == 1))
    for label in output:
        if label is not ... and (label not in counts or output.count(label) > 1):
            fault = "is in no operand" if label not in counts else "occurs twice"
            raise ValueError(f"In the result of einsum, {_written(output)}, the subscript {label!r} {fault}.")
    terms = tuple(map(_expanded, inputs, spans))
    return Equation(terms, _expanded(output, max(spans)), _sizes(terms, shapes))
