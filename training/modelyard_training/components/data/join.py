from dataclasses import replace
from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from modelyard.bundle.casting import EXACT_BELOW
from modelyard.bundle.keys import as_text
from modelyard.bundle.operations.signature import kind_of
from modelyard.bundle.transforms.lookup import Fetch, Match
from modelyard.tables import Column, Table
from modelyard.tables.wording import count, listed, quote, quote_all, size
from modelyard_training.components.data._memory import require_memory
from modelyard_training.components.data._tables import require_plain
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ColumnName, Fault, Params, Picker
from modelyard_training.graph.rows import Derivation, NewColumn, Rows, describe, free_name

# What a bundle may hold of one lookup table, keys included.
MAX_CELLS = 500_000
MAX_BYTES = 16 * 2**20
_BYTES_PER_NUMBER = 24


class Key(Params):
    column: ColumnName = Field(min_length=1, title="Column", description="A column of the table.")
    lookup_column: Annotated[str | None, Picker("column", port="lookup")] = Field(
        None, title="Column of the lookup", description="Leave it empty if it has the same name."
    )

    @property
    def other(self) -> str:
        return self.lookup_column or self.column


class JoinParams(Params):
    keys: list[Key] = Field([], title="Keys", description="Rows match where all of these are equal and not missing.")
    how: Literal["left", "inner"] = Field(
        "left", title="Kind", description="left keeps the rows that have no match, and inner drops them."
    )
    columns: Annotated[list[str], Picker("columns", port="lookup")] = Field(
        [], title="Columns to add", description="With none chosen, all of the lookup's but its keys."
    )
    several: Literal["repeat", "first", "stop"] = Field(
        "repeat",
        title="Several matches",
        description="Repeat the row for each match, which cannot be served; take the first; or stop the run.",
    )

    def added(self, table: list[Column], lookup: list[Column]) -> dict[str, str]:
        """The lookup's name for each new column."""
        keys, taken, names = {key.other for key in self.keys}, {column.name for column in table}, {}
        for name in dict.fromkeys(self.columns or [column.name for column in lookup if column.name not in keys]):
            new = free_name(name, taken)
            taken.add(new)
            names[new] = name
        return names


def _check_keys(params: JoinParams, table: TableSketch, lookup: TableSketch) -> None:
    theirs = [column.name for column in lookup.columns]
    if not params.keys:
        shared = [column.name for column in table.columns if column.name in theirs]
        raise Fault("Add a key." + f" Both tables have {quote_all(shared, 5)}." * bool(shared), param="keys")
    for key in params.keys:
        if key.other not in theirs:
            raise Fault(f"The lookup has no column {quote(key.other)}. Pick the one that matches.", param="keys")
        require_plain(table, [key.column], param="keys")
        require_plain(lookup, [key.other], param="keys")
        left, right = table.column(key.column), lookup.column(key.other)
        comparable = {kind_of(left.type), kind_of(right.type)} <= {"number", "text"}
        if left.type != right.type and left.distinct and right.distinct and not comparable:
            raise Fault(
                f"{quote(left.name)} has the type {left.type}, but the lookup's {quote(right.name)} has the type "
                f"{right.type}. Change the type of one.",
                param="keys",
            )


def _cannot_serve(why: str, names: list[str]) -> str:
    return f"This join cannot be served, because {why}. Requests will have to bring {quote_all(names)} themselves."


def _preview(
    draft: Draft, params: JoinParams, table: TableSketch | None, lookup: TableSketch | None
) -> TableSketch | None:
    if params.keys:
        draft.summary = f"{params.how} on {listed([key.column for key in params.keys[:2]], len(params.keys))}"
    if table is None or lookup is None:
        return None
    _check_keys(params, table, lookup)
    added = params.added(table.columns, lookup.columns)
    require_plain(lookup, added.values(), param="columns")
    columns = lookup.keep(added).columns
    if added and (why := _foreseen_obstacle(params, lookup, columns)):
        draft.warn(_cannot_serve(why, list(added)))
        return table.beside(TableSketch(columns, table.rows))
    for column in columns:
        made = [NewColumn(column.name, column.type)]
        table = table.derive(
            [key.column for key in params.keys], made, distinct=column.distinct, missing=column.missing
        )
    return table


def _foreseen_obstacle(params: JoinParams, lookup: TableSketch, columns: list[Column]) -> str | None:
    keys, possible = [lookup.column(key.other) for key in params.keys], 1
    for key in keys:
        possible *= key.distinct
    if params.several == "repeat" and possible < lookup.rows - sum(key.missing for key in keys):
        return "the lookup has several rows for one key, unless an earlier step removes them"
    return _obstacle(min(possible, lookup.rows) * (len(keys) + len(columns)), columns)


def _obstacle(cells: int, columns: list[Column]) -> str | None:
    if any(column.type == "image" for column in columns):
        return "a model cannot hold a table of images"
    return f"the lookup has {cells:,} cells, and a model can hold {MAX_CELLS:,}" if cells > MAX_CELLS else None


@component(
    "Join",
    "Data",
    preview=_preview,
    role="columns",
    methods="A hash join on the keys' standard spellings, so that the number 7 matches the text 7.",
)
def join(step: Step, params: JoinParams, table: Rows, lookup: Rows) -> Rows:
    """Adds columns from the matching row of a lookup table. The model keeps a copy of a small lookup, so requests need
    only the key. Rows with no match, or with several, are reported.
    """
    left = _keys(table, [key.column for key in params.keys])
    right = _keys(lookup, [key.other for key in params.keys]).with_row_index("match").drop_nulls()
    firsts = right.group_by(left.columns, maintain_order=True).agg(pl.col("match").first(), times=pl.len())
    pairs = _pairs(step, params, left, right, firsts)
    table, matches = table.take(pairs.get_column("row")), pairs.get_column("match")
    if not (added := params.added(table.columns, lookup.columns)):
        return table
    lookup = lookup.keep(added)
    fetched = lookup.take(matches)
    repeats = params.several == "repeat" and firsts.height < right.height
    embedded = lookup.take(firsts.get_column("match"))
    why = "the lookup has several rows for one key" if repeats else _unfit(params, table, firsts, embedded)
    if why:
        step.warn(_cannot_serve(why, list(added)))
        counted = [describe(column.name, column.type, fetched.values(column.name)) for column in lookup.columns]
        columns = [
            column.model_copy(update=new.model_dump(include={"missing", "distinct"}))
            for column, new in zip(lookup.columns, counted, strict=True)
        ]
        return table.bringing(Table(fetched.frame, columns))

    place, names = free_name("match", {*table.frame.columns, *added}), [*table.frame.columns, *added]
    match = Match(keys=[firsts.get_column(name).to_list() for name in left.columns])
    table = table.derive(
        step.node, [Derivation(match, [key.column for key in params.keys], [NewColumn(place)], [matches])]
    )
    fetches = [
        Derivation(
            Fetch.of(c.type, embedded.values(c.name)), [place], [NewColumn(c.name, c.type)], [fetched.values(c.name)]
        )
        for c in lookup.columns
    ]
    table = table.derive(step.node, fetches).keep({name: name for name in names})
    # A label that comes from the lookup is still spelt as its file spelt it.
    spellings = {column.name: column.spellings for column in lookup.columns}
    columns = [c.model_copy(update={"spellings": spellings[c.name]}) if c.name in added else c for c in table.columns]
    return replace(table, columns=columns)


def _keys(rows: Rows, names: list[str]) -> pl.DataFrame:
    return pl.DataFrame({f"key {place}": as_text(rows.values(name)) for place, name in enumerate(names)})


def _pairs(
    step: Step, params: JoinParams, left: pl.DataFrame, right: pl.DataFrame, firsts: pl.DataFrame
) -> pl.DataFrame:
    """The `row` of the table and the `match` in the lookup, for each row of the result."""
    keys, numbered = left.columns, left.with_row_index("row")
    pairs = numbered.join(firsts, on=keys, how="left", maintain_order="left")
    unmatched, several = pairs.filter(pl.col("match").is_null()), pairs.filter(pl.col("times") > 1)

    def example(rows: pl.DataFrame) -> str:
        return ", ".join("a missing value" if key is None else quote(key, 30) for key in rows.select(keys).row(0))

    if unmatched.height:
        fate = "The new columns are missing there." if params.how == "left" else "They were dropped."
        step.warn(
            f"The lookup has no match for {unmatched.height:,} of {count(left.height, 'row')}, such as the one with "
            f"{example(unmatched)}. {fate}"
        )
    if several.height:
        rows = count(several.height, "row")
        found = f"The lookup has several matches for {rows}, such as the one with {example(several)}."
        if params.several == "stop":
            raise Fault(f"{found} Add a key, or aggregate the lookup or remove its duplicates.")
        if params.several == "repeat":
            extra = int(several.get_column("times").cast(pl.Int64).sum()) - several.height
            per_row = 16 * (len(keys) + len(params.columns) + 8)
            require_memory(extra * per_row, f"Repeating rows {extra:,} times", "Add a key, or take the first match.")
            pairs = numbered.join(right, on=keys, how="left", maintain_order="left_right")
            step.warn(f"{found} Repeating them added {count(extra, 'row')}.")
        else:
            step.warn(f"{found} The first was taken.")
    step.log(f"matched {left.height - unmatched.height:,} of {count(left.height, 'row')}.")
    return pairs.drop_nulls("match") if params.how == "inner" else pairs


def _unfit(params: JoinParams, table: Rows, keys: pl.DataFrame, embedded: Rows) -> str | None:
    """Why a bundle cannot hold this lookup."""
    for key in params.keys:
        if table.column(key.column).type == "integer" and (table.values(key.column).abs() >= EXACT_BELOW).any():
            return f"a request would round the long numbers in {quote(key.column)}, which should be read as an id"
    columns = [*keys.drop("match", "times"), *embedded.frame]
    if why := _obstacle(keys.height * len(columns), embedded.columns):
        return why
    weight = sum(
        int(column.str.len_bytes().cast(pl.Int64).sum())
        if column.dtype == pl.String
        else _BYTES_PER_NUMBER * len(column)
        for column in columns
    )
    return f"the lookup takes {size(weight)}, and a model can hold {size(MAX_BYTES)}" if weight > MAX_BYTES else None
