"""The flat vector that a network's program takes. It holds only what the input layers read, each part once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import polars as pl

from modelyard.bundle.blocks import Block
from modelyard.bundle.preprocessing import CodeEncoder, Encoder, Preprocessing
from modelyard.tables import Column
from modelyard.tables.wording import quote, quote_all, suggest
from modelyard_training.components._plan import encoded_width
from modelyard_training.components._ports import Features, LearningSketch
from modelyard_training.components.networks._modules import Take
from modelyard_training.components.networks._signal import Signal
from modelyard_training.graph.params import Fault

MAX_CODES = 10_000

Kind = Literal["number", "category", "sparse", "tokens", "image"]

_LAYER_FOR: dict[Kind, str] = {
    "number": "Numbers",
    "sparse": "Numbers",
    "category": "Categories",
    "tokens": "Tokens",
    "image": "Image",
}
_SOURCE_OF: dict[Kind, str] = {
    "image": "Put Resize images before Prepare features.",
    "tokens": "Put Tokens before Prepare features.",
}


class Reading(NamedTuple):
    """What an input layer makes."""

    module: Take
    signal: Signal


@dataclass
class Feed:
    """The columns on offer. `widths` are their encoded ones, and `codes` counts the values that get a code."""

    columns: list[Column]
    blocks: dict[str, Block]
    widths: dict[str, int]
    codes: Callable[[str], int]
    # Columns that analysis promised, but which do not vary in the rows at hand.
    lost: frozenset[str] = frozenset()
    # By column and whether it is coded, in the vector's order.
    spans: dict[tuple[str, bool], tuple[int, int]] = field(default_factory=dict)
    width: int = 0

    @classmethod
    def sketched(cls, sketch: LearningSketch) -> Self:
        blocks, columns = sketch.blocks, {column.name: column for column in sketch.inputs}
        widths = {
            name: blocks[name].width if name in blocks else encoded_width(column) for name, column in columns.items()
        }
        return cls(sketch.inputs, blocks, widths, lambda name: _most_codes(columns[name]))

    @classmethod
    def of(cls, features: Features) -> Self:
        widths = {encoder.column: encoder.width for encoder in features.preprocessing.encoders}
        lost = frozenset(column.name for column in features.rows.columns if column.name not in widths)
        rows = features.rows
        return cls(features.inputs, rows.blocks, widths, lambda name: len(_coded(rows.values(name))), lost)

    def kind(self, column: Column) -> Kind:
        if column.name in self.blocks:
            return self.blocks[column.name].kind
        return "category" if column.type == "category" else "number"

    def offered(self, *kinds: Kind) -> list[Column]:
        return [column for column in self.columns if self.kind(column) in kinds]

    def chosen(self, names: Sequence[str], *kinds: Kind, default: Sequence[Kind] = ()) -> list[str]:
        """The named columns, which must be of these kinds, or without names all that are of the default ones."""
        known = {column.name: self.kind(column) for column in self.columns}
        kept = [name for name in dict.fromkeys(names) if name not in self.lost]
        if names and not kept:
            raise Fault(f"reads {quote_all(names)}, which the training rows do not vary in. Pick another column.")
        for name in kept:
            if name not in known:
                hint = suggest(name, known) or f" They are {quote_all(list(known), 12)}."
                raise Fault(f"reads {quote(name)}, which is not among the features.{hint}")
            if known[name] not in kinds:
                raise Fault(f"cannot read {quote(name)}. Use the input layer {_LAYER_FOR[known[name]]} for it.")
        if found := kept or [column.name for column in self.offered(*(default or kinds))]:
            return found
        remedy = _SOURCE_OF.get(kinds[0], "Delete this layer, or give Prepare features such a column.")
        raise Fault(f"finds no {kinds[0]} column among the features. {remedy}")

    def take(self, names: Sequence[str], *, coded: bool = False) -> tuple[tuple[int, int], ...]:
        """Gives the columns places in the vector, and returns those, with neighbours joined."""
        spans: list[tuple[int, int]] = []
        for name in names:
            if (name, coded) not in self.spans:
                start, self.width = self.width, self.width + (1 if coded else self.widths[name])
                self.spans[name, coded] = start, self.width
            start, stop = self.spans[name, coded]
            spans.append((spans.pop()[0] if spans and spans[-1][1] == start else start, stop))
        return tuple(spans)

    def numbers(self, names: Sequence[str]) -> Reading:
        shape = (sum(self.widths[name] for name in names),)
        return Reading(Take(self.take(names), shape), Signal(shape))

    def preprocessing(self, features: Features) -> Preprocessing:
        """The encoders that fill the vector."""
        fitted = {encoder.column: encoder for encoder in features.preprocessing.encoders}
        encoders: list[Encoder] = [
            CodeEncoder(column=name, categories=_coded(features.rows.values(name))) if coded else fitted[name]
            for name, coded in self.spans
        ]
        return features.preprocessing.model_copy(update={"encoders": encoders})


def _most_codes(column: Column) -> int:
    return min(column.distinct + bool(column.missing), MAX_CODES)


def _coded(values: pl.Series) -> list[str | None]:
    """A value that occurs once gets no code, so that the code of unknown values is trained too."""
    counts = values.alias("value").value_counts().filter(pl.col("count") > 1)
    return counts.sort(["count", "value"], descending=[True, False]).get_column("value").head(MAX_CODES).to_list()
