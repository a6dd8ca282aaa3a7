"""What every protocol's request becomes, and how the requests of a batch become one input for the model."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from modelyard.bundle.tensors import Arrays
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_serving.protocols.errors import BadInput
from modelyard_serving.protocols.wire import Tensor


class Inputs(NamedTuple):
    """One request's rows. Unless it `joins` others in a batch, it runs alone."""

    rows: int
    joins: bool
    values: Any


# From a request's own outputs to its reply: the length of the JSON in front of binary tensors (else 0), and the body.
Writer = Callable[[Arrays], tuple[int, bytes]]
Question = tuple[Inputs, Writer]


class Intake(Protocol):
    """Each method raises BadInput or TableError for what the model cannot take, `join` too."""

    def from_rows(self, rows: list[Any]) -> Inputs:
        """JSON with an item for each row."""

    def from_columns(self, columns: object) -> Inputs:
        """JSON with nested lists for each input, by name, or for the only one."""

    def from_tensors(self, tensors: Sequence[Tensor]) -> Inputs: ...

    def from_file(self, file: bytes, warnings: list[str]) -> Inputs: ...

    def from_image(self, file: bytes) -> Inputs: ...

    def join(self, parts: Sequence[Inputs]) -> pl.DataFrame | dict[str, Any]:
        """What `Bundle.infer` takes. Messages count rows across all the parts."""


def by_name(tensors: Sequence[Tensor]) -> dict[str, Tensor]:
    named = {tensor.name: tensor for tensor in tensors}
    if len(named) < len(tensors):
        twice = next(tensor for tensor in tensors if named[tensor.name] is not tensor)
        raise BadInput(f"Input {quote(twice.name)} is given twice.")
    return named


def lacking(holder: str, given: Mapping[str, object], wanted: Sequence[str]) -> BadInput:
    absent = [name for name in wanted if name not in given]
    others = [name[:200] for name in list(given)[:1000] if name not in wanted]
    hint = suggest(absent[0], others).replace("Did you mean", "Is it misspelt as")
    if others and not hint:
        hint = f" It has {quote_all(others)}."
    return BadInput(f"{holder} lacks the input{'s' * (len(absent) > 1)} {quote_all(absent)}.{hint}")


def unequal(first: str, rows: int, other: str, other_rows: int) -> BadInput:
    return BadInput(
        f"Inputs {quote(first)} and {quote(other)} must have as many rows, but have {rows:,} and {other_rows:,}."
    )
