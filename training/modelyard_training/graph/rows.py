"""A table on a wire. It remembers how each column was made, which is where a model's serving graph comes from."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Self, TypeVar

import polars as pl
from numpy.typing import NDArray

from modelyard.bundle.blocks import Block
from modelyard.bundle.recipe import Recipe, RecipeStep, Transform, input_slot
from modelyard.tables import Column, ColumnType, Table
from modelyard_training.graph.augmentation import Augmentation

T = TypeVar("T")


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
    `history` has a mark for each step that has written the column, oldest first, by which branches are compared.
    `droppable` are the columns that a run may find gone, since Select features chooses among them.
    """

    columns: list[Column]
    rows: int
    blocks: dict[str, Block] = field(default_factory=dict)
    origins: dict[str, frozenset[str]] = field(default_factory=dict)
    history: dict[str, tuple[object, ...]] = field(default_factory=dict)
    droppable: frozenset[str] = frozenset()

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
            history=self.history | {new.name: (*self.history.get(new.name, ()), object()) for new in writes},
        )

    def renumber(self, columns: Sequence[Column]) -> Self:
        """Derives a number from each of these plain columns, in its place. One by one would take quadratic time."""
        made = [Column(name=old.name, type="number", missing=old.missing, distinct=old.distinct) for old in columns]
        return replace(
            self,
            columns=_with(self.columns, made),
            origins=self.origins | {new.name: self.origins_of(new.name) for new in made},
            history=self.history | {new.name: (*self.history.get(new.name, ()), object()) for new in made},
        )

    def keep(self, names: Mapping[str, str]) -> Self:
        """Only these columns, in this order. `names` maps each new name to the present one."""
        return replace(
            self,
            columns=_renamed(self.columns, names),
            blocks=_under_new_names(self.blocks, names),
            origins={new: self.origins_of(old) for new, old in names.items()},
            history=_under_new_names(self.history, names),
            droppable=frozenset(new for new, old in names.items() if old in self.droppable),
        )

    def beside(self, other: Self) -> Self:
        """With the columns of another branch of the same rows, which replace those of the same name."""
        names = [column.name for column in other.columns]
        return replace(
            self,
            columns=_with(self.columns, other.columns),
            blocks=_without(self.blocks, names) | other.blocks,
            origins=_without(self.origins, names) | other.origins,
            history=_without(self.history, names) | other.history,
            droppable=self.droppable.difference(names) | other.droppable,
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
    `history` has the slots that steps have given each column, oldest first.
    """

    source: list[Column]
    slots: dict[str, str]
    steps: tuple[RecipeStep, ...] = ()
    shadow: dict[str, pl.Series] = field(default_factory=dict)
    blocks: dict[str, Block] = field(default_factory=dict)
    augmented: dict[str, Augmentation] = field(default_factory=dict)
    history: dict[str, tuple[str, ...]] = field(default_factory=dict)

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
        steps, made, history = list(self.steps), [], dict(self.history)
        for one in derivations:
            results = one.transform(map(self.values, one.reads)) if one.values is None else one.values
            writes = [f"{node}/{len(steps)}/{new.name}" for new in one.writes]
            reads = [self.slots[name] for name in one.reads]
            steps.append(RecipeStep(node=node, transform=one.transform, reads=reads, writes=writes))
            blocks = _blocks(blocks, one.writes)
            for new, slot, result in zip(one.writes, writes, results, strict=True):
                values[new.name], slots[new.name] = result, slot
                history[new.name] = (*history.get(new.name, ()), slot)
                made.append(describe(new.name, new.type, result))
        columns = _with(self.columns, made)
        return self._changed(values, slots, columns=columns, steps=tuple(steps), blocks=blocks, history=history)

    def keep(self, names: Mapping[str, str]) -> Self:
        """Only these columns, in this order. `names` maps each new name to the present one."""
        return self._changed(
            {new: self.values(old) for new, old in names.items()},
            {new: self.slots[old] for new, old in names.items()},
            columns=_renamed(self.columns, names),
            blocks=_under_new_names(self.blocks, names),
            history=_under_new_names(self.history, names),
        )

    def beside(self, other: Self) -> Self:
        """With the columns of another branch of the same rows, which replace those of the same name."""
        names, written = other.frame.columns, {slot for step in self.steps for slot in step.writes}
        source = _with(self.source, other.source)
        raw = self.raw().to_dict() | other.raw().to_dict()
        slots = self.slots | other.slots
        return replace(
            self,
            frame=pl.DataFrame(self.frame.to_dict() | other.frame.to_dict()),
            columns=_with(self.columns, other.columns),
            source=source,
            slots=slots,
            steps=(*self.steps, *(step for step in other.steps if not written.issuperset(step.writes))),
            shadow=_hidden(raw, slots),
            blocks=_without(self.blocks, names) | other.blocks,
            augmented=self.augmented | other.augmented,
            history=_without(self.history, names) | other.history,
        )

    def bringing(self, table: Table) -> Self:
        """With more raw columns, which a request has to bring. One gets a number if the source has its name."""
        taken, names = {column.name for column in self.source}, {}
        for name in table.frame.columns:
            names[name] = free_name(name, taken)
            taken.add(names[name])
        more = self.of(table).keep({raw: name for name, raw in names.items()})
        return self.beside(self.of(more).keep(names))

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
        origins = {name: by_slot[slot] for name, slot in self.slots.items()}
        return TableSketch(self.columns, self.rows, self.blocks, origins, dict(self.history))

    def _changed(self, values: dict[str, pl.Series], slots: dict[str, str], **changes: Any) -> Self:
        shadow = _hidden(self.raw().to_dict(), slots)
        return replace(self, frame=pl.DataFrame(values), slots=slots, shadow=shadow, **changes)


def describe(name: str, type: ColumnType, values: pl.Series) -> Column:
    values = values.alias("")
    distinct = len(values) if values.dtype.is_nested() else values.n_unique() - values.has_nulls()
    return Column(name=name, type=type, missing=values.null_count(), distinct=distinct)


def free_name(name: str, taken: Container[str]) -> str:
    """`name` itself, or else `name_2`, `name_3`…"""
    return name if name not in taken else next(new for n in count(2) if (new := f"{name}_{n}") not in taken)


def _hidden(raw: dict[str, pl.Series], slots: dict[str, str]) -> dict[str, pl.Series]:
    present = set(slots.values())
    return {name: values.alias("") for name, values in raw.items() if input_slot(name) not in present}


def _under_new_names(by_name: dict[str, T], names: Mapping[str, str]) -> dict[str, T]:
    return {new: by_name[old] for new, old in names.items() if old in by_name}


def _without(by_name: dict[str, T], names: Iterable[str]) -> dict[str, T]:
    dropped = set(names)
    return {name: value for name, value in by_name.items() if name not in dropped}


def _with(columns: list[Column], made: list[Column]) -> list[Column]:
    return list({column.name: column for column in (*columns, *made)}.values())


def _renamed(columns: list[Column], names: Mapping[str, str]) -> list[Column]:
    by_name = {column.name: column for column in columns}
    return [by_name[old] if new == old else by_name[old].model_copy(update={"name": new}) for new, old in names.items()]


def _blocks(blocks: dict[str, Block], writes: Sequence[NewColumn]) -> dict[str, Block]:
    merged: dict[str, Block | None] = {**blocks, **{new.name: new.block for new in writes}}
    return {name: block for name, block in merged.items() if block}
