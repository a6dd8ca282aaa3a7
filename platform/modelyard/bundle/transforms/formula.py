"""A formula, as a program for a stack. It holds no SQL, so its meaning rests on no parser."""

from collections.abc import Sequence
from typing import Literal, Self

import polars as pl
from pydantic import Field, FiniteFloat, NonNegativeInt, StrictBool, StrictStr, model_validator

from modelyard.bundle.keys import as_text
from modelyard.bundle.operations import DTYPES, OPERATIONS, OPTIONS, Kind
from modelyard.bundle.operations.signature import check_option, kind_of
from modelyard.bundle.recipe import Transform, canonical
from modelyard.bundle.stored import Stored
from modelyard.tables.wording import quote

MAX_TERMS = 5000
# Each may take a while to compile, whenever the formula is checked.
MAX_PATTERNS = 50


class Read(Stored):
    """Pushes the column at this place among the step's."""

    column: NonNegativeInt
    kind: Kind


class Constant(Stored):
    """Pushes a value. A moment is in microseconds since 1970."""

    value: StrictBool | StrictStr | int | FiniteFloat | None
    kind: Kind

    def series(self) -> pl.Series:
        dtype = DTYPES[self.kind]
        return pl.Series([self.value], dtype=pl.Int64 if self.kind == "moment" else dtype).cast(dtype)


class Call(Stored):
    """Replaces the last `count` values by the operation's result."""

    operation: str
    count: NonNegativeInt
    options: list[str] = Field(default_factory=list)


Term = Read | Constant | Call


class Formula(Transform):
    """`text` is what its author wrote, for people only. A formula that reads no column gives one row."""

    kind: Literal["formula"] = "formula"
    text: str
    terms: list[Term] = Field(min_length=1, max_length=MAX_TERMS)
    as_date: bool = False

    @model_validator(mode="after")
    def _is_well_formed(self) -> Self:
        stack: list[Kind] = []
        options: set[tuple[str, str]] = set()
        for term in self.terms:
            if isinstance(term, Call):
                options.update(_check_call(term, stack))
            else:
                _check_constant(term)
                stack.append(term.kind)
        if len(stack) != 1 or (self.as_date and stack != ["moment"]):
            raise ValueError("a formula must give one value")
        if sum(word == "pattern" for word, _ in options) > MAX_PATTERNS:
            raise ValueError(f"a formula may have {MAX_PATTERNS} patterns at most")
        for word, option in options:
            check_option(word, option)
        return self

    def check_reads(self, count: int) -> None:
        if any(isinstance(term, Read) and term.column >= count for term in self.terms):
            raise ValueError("a formula reads a column that its step lacks")

    def apply(self, *columns: pl.Series) -> list[pl.Series]:
        stack: list[pl.Series] = []
        for term in self.terms:
            if isinstance(term, Read):
                column = columns[term.column]
                stack.append(as_text(column) if term.kind == "text" else canonical(column).cast(DTYPES[term.kind]))
            elif isinstance(term, Constant):
                stack.append(term.series())
            else:
                first = len(stack) - term.count
                stack[first:] = [_call(term, stack[first:])]
        result = _repeated(stack[0], len(columns[0]) if columns else 1)
        return [result.cast(pl.Date) if self.as_date else result]


def _call(call: Call, arguments: Sequence[pl.Series]) -> pl.Series:
    operation = OPERATIONS[call.operation]
    if not operation.broadcasts:
        rows = next((len(argument) for argument in arguments if len(argument) != 1), 1)
        arguments = [_repeated(argument, rows) for argument in arguments]
    result = operation.function(*arguments, *call.options).alias("")
    return result.cast(DTYPES[kind]) if (kind := kind_of(operation.gives)) else result


def _repeated(column: pl.Series, rows: int) -> pl.Series:
    return column if len(column) == rows else column.new_from_index(0, rows)


def _check_constant(term: Read | Constant) -> None:
    if isinstance(term, Constant) and term.value is not None:
        wanted = {"number": float, "boolean": bool, "text": str, "moment": int}[term.kind]
        if type(term.value) is not wanted or (isinstance(term.value, int) and abs(term.value) >= 2**58):
            raise ValueError(f"a formula's constant is not a {term.kind}")


def _check_call(call: Call, stack: list[Kind]) -> list[tuple[str, str]]:
    """Does to the kinds what the call does to values. Returns its options, each after the word for it."""
    if call.operation not in OPERATIONS:
        raise ValueError(f"this version's formulas have no operation called {quote(call.operation)}")
    operation = OPERATIONS[call.operation]
    words = operation.arguments(call.count + len(call.options)) if call.count <= len(stack) else None
    wanted = [word for word in words or () if word not in OPTIONS]
    if words is None or len(wanted) != call.count:
        raise ValueError(f"a formula gives {quote(call.operation)} the wrong number of arguments")
    given = list(zip(wanted, stack[len(stack) - call.count :], strict=True))
    shared = {kind for word, kind in given if word == "any"}
    if len(shared) > 1 or any(word not in ("any", kind) for word, kind in given):
        raise ValueError(f"a formula gives {quote(call.operation)} a value of the wrong kind")
    stack[len(stack) - call.count :] = [kind_of(operation.gives) or shared.pop()]
    return list(zip((word for word in words if word in OPTIONS), call.options, strict=True))
