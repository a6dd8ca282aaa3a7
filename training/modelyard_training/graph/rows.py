"""A table on a wire. It remembers how each column was made, which is where a model's serving graph comes from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.blocks import Block
from modelyard.bundle.recipe import Recipe, RecipeStep, Transform, input_slot
from modelyard.tables import Column, ColumnType, Table
from modelyard_training.graph.augmentation import Augmentation


@dataclass(frozen=True)
class NewColumn:
    """A column that a step makes. One that holds a block has the type `text`, or `image`."""

    name: str
    type: ColumnType = "number"
    block: Block | None = None


@dataclass(frozen=True)
class TableSketch:
    """What analysis knows of a table. Counts of missing and distinct values are those of the whole dataset.

    `origins` has, for each column that a step made or renamed, the source's columns that it comes from.
    """

    columns: list[Column]
    rows: int
    blocks: dict[str, Block] = field(default_factory=dict)
    origins: dict[str, frozenset[str]] = field(default_factory=dict)

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def origins_of(self, name: str) -> frozenset[str]:
        return self.origins.get(name, frozenset([name]))

    def derive(
        self, reads: Sequence[str], writes: Sequence[NewColumn], *, distinct: int | None = None, missing: int = 0
    ) -> Self:
        """`distinct` is an upper bound, by default the number of rows."""
        origins = frozenset[str]().union(*map(self.origins_of, reads))
        distinct = max(self.rows, 2) if distinct is None else distinct
        made = [Column(name=new.name, type=new.type, missing=missing, distinct=distinct) for new in writes]
        return replace(
            self,
            columns=_with(self.columns, made),
            blocks=_blocks(self.blocks, writes),
            origins=self.origins | {new.name: origins for new in writes},
        )

    def keep(self, names: Mapping[str, str]) -> Self:
        """Only these columns, in this order. `names` maps each new name to the present one."""
        return replace(
            self,
            columns=_renamed(self.columns, names),
            blocks={new: self.blocks[old] for new, old in names.items() if old in self.blocks},
            origins={new: self.origins_of(old) for new, old in names.items()},
        )


@dataclass(frozen=True)
class Derivation:
    """`values` stand in for the transform's own on these rows, as out-of-fold encodings do."""

    transform: Transform
    reads: Sequence[str]
    writes: Sequence[NewColumn]
    values: Sequence[pl.Series] | None = None


@dataclass(frozen=True, kw_only=True)
class Rows(Table):
    """`source` describes the raw columns, which a request would bring; `shadow` keeps those that steps have replaced.

    Change it through its methods, which keep the three in step. `augmented` has how training varies images, by slot.
    """

    source: list[Column]
    slots: dict[str, str]
    steps: tuple[RecipeStep, ...] = ()
    shadow: dict[str, pl.Series] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    augmented: dict[str, Augmentation] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table) -> Self:
        """Begins a serving graph: these columns are raw, whatever made them."""
        slots = {column.name: input_slot(column.name) for column in table.columns}
        return cls(table.frame, table.columns, table.warnings, source=table.columns, slots=slots)

    def column(self, name: str) -> Column:
        return next(column for column in self.columns if column.name == name)

    def values(self, name: str) -> pl.Series:
        """Unnamed, since Polars reads some names as patterns."""
        return self.frame.get_column(name).alias("")

    def take(self, positions: NDArray[Any] | pl.Series) -> Self:
        """The rows that a mask marks, or those at some positions. The descriptions stay those of the whole table."""
        chosen = pl.Series(positions)
        chosen = chosen.arg_true() if chosen.dtype == pl.Boolean else chosen
        return replace(
            self,
            frame=pl.DataFrame({name: self.values(name).gather(chosen) for name in self.frame.columns}),
            shadow={name: values.gather(chosen) for name, values in self.shadow.items()},
        )

    def derive(self, node: str, derivations: Iterable[Derivation]) -> Self:
        """Adds columns, or replaces those of the same name. Each derivation reads the columns as they were before."""
        values, slots, blocks = self.frame.to_dict(), dict(self.slots), self.blocks
        steps, made = list(self.steps), []
        for one in derivations:
            results = one.transform(map(self.values, one.reads)) if one.values is None else one.values
            writes = [f"{node}/{len(steps)}/{new.name}" for new in one.writes]
            reads = [self.slots[name] for name in one.reads]
            steps.append(RecipeStep(node=node, transform=one.transform, reads=reads, writes=writes))
            blocks = _blocks(blocks, one.writes)
            for new, slot, result in zip(one.writes, writes, results, strict=True):
                values[new.name], slots[new.name] = result, slot
                made.append(describe(new.name, new.type, result))
        return self._changed(values, slots, columns=_with(self.columns, made), steps=tuple(steps), blocks=blocks)

    def keep(self, names: Mapping[str, str]) -> Self:
        """Only these columns, in this order. `names` maps each new name to the present one."""
        return self._changed(
            {new: self.values(old) for new, old in names.items()},
            {new: self.slots[old] for new, old in names.items()},
            columns=_renamed(self.columns, names),
            blocks={new: self.blocks[old] for new, old in names.items() if old in self.blocks},
        )

    def raw(self) -> pl.DataFrame:
        """These rows as the source had them, which is what a bundle takes."""
        present = {slot: name for name, slot in self.slots.items()}
        names = [column.name for column in self.source]
        return pl.DataFrame(
            {n: self.shadow[n] if n in self.shadow else self.values(present[input_slot(n)]) for n in names}
        )

    def recipe(self, names: Iterable[str]) -> Recipe:
        return Recipe.needed_for({name: self.slots[name] for name in names}, self.steps)

    def sketch(self) -> TableSketch:
        by_slot = {input_slot(column.name): frozenset([column.name]) for column in self.source}
        for step in self.steps:
            by_slot |= dict.fromkeys(step.writes, frozenset[str]().union(*(by_slot[slot] for slot in step.reads)))
        return TableSketch(self.columns, self.rows, self.blocks, {n: by_slot[slot] for n, slot in self.slots.items()})

    def _changed(self, values: dict[str, pl.Series], slots: dict[str, str], **changes: Any) -> Self:
        present = set(slots.values())
        shadow = {name: raw.alias("") for name, raw in self.raw().to_dict().items() if input_slot(name) not in present}
        return replace(self, frame=pl.DataFrame(values), slots=slots, shadow=shadow, **changes)


def describe(name: str, type: ColumnType, values: pl.Series) -> Column:
    values = values.alias("")
    distinct = len(values) if values.dtype.is_nested() else values.n_unique() - values.has_nulls()
    return Column(name=name, type=type, missing=values.null_count(), distinct=distinct)


def _with(columns: list[Column], made: list[Column]) -> list[Column]:
    return list({column.name: column for column in (*columns, *made)}.values())


def _renamed(columns: list[Column], names: Mapping[str, str]) -> list[Column]:
    by_name = {column.name: column for column in columns}
    return [by_name[old] if new == old else by_name[old].model_copy(update={"name": new}) for new, old in names.items()]


def _blocks(blocks: dict[str, Block], writes: Sequence[NewColumn]) -> dict[str, Block]:
    merged: dict[str, Block | None] = {**blocks, **{new.name: new.block for new in writes}}
    return {name: block for name, block in merged.items() if block}
