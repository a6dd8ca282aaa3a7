from dataclasses import replace

import polars as pl
from pydantic import Field

from modelyard.bundle.keys import as_text
from modelyard.tables import Column, ColumnType, Table
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import count, quote, quote_all
from modelyard_training.components.data._tables import require_plain
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params
from modelyard_training.graph.rows import Rows, describe

_PORTS = ("first", "second", "third", "fourth")
# Types that can share a column. The last of a family that occurs is the result's.
_FAMILIES: tuple[tuple[ColumnType, ...], ...] = (
    ("integer", "number"),
    ("date", "datetime"),
    ("integer", "id"),
    ("id", "category", "text"),
)


class UnionParams(Params):
    origin: str = Field(
        "",
        max_length=200,
        title="Column for the origin",
        description="If named, a new column says which input each row came from.",
    )


def _columns(tables: dict[str, TableSketch]) -> list[Column]:
    """In the order in which they first appear."""
    found: dict[str, dict[str, Column]] = {}
    for port, table in tables.items():
        for column in table.columns:
            found.setdefault(column.name, {})[port] = column
    rows, merged = sum(table.rows for table in tables.values()), []
    for parts in found.values():
        # A column without values has the type text only for want of evidence.
        telling = {port: column for port, column in parts.items() if column.distinct} or parts
        type = _common_type(telling)
        like = next(column for column in telling.values() if column.type == type)
        missing = sum(parts[port].missing if port in parts else table.rows for port, table in tables.items())
        counts = [column.distinct for column in parts.values()]
        # The parts of one table mostly share their categories and their few numbers.
        distinct = min(sum(counts), rows) if type in ("id", "text") else max(*counts, min(sum(counts), 2))
        merged.append(like.model_copy(update={"missing": missing, "distinct": distinct}))
    return merged


def _common_type(parts: dict[str, Column]) -> ColumnType:
    types = {column.type for column in parts.values()}
    for family in (*_FAMILIES, *((type,) for type in types)):
        if types <= set(family):
            return next(type for type in reversed(family) if type in types)
    (port, column), *others = parts.items()
    other_port, other = next((port, other) for port, other in others if other.type != column.type)
    raise Fault(
        f"{quote(column.name)} has the type {column.type} in the {port} input, and {other.type} in the {other_port}. "
        "Change the type of one.",
        port=other_port,
    )


def _made_alike(tables: list[TableSketch]) -> bool:
    def making(table: TableSketch) -> object:
        return {c.name: (table.history.get(c.name, ()), table.origins_of(c.name)) for c in table.columns}

    return all(making(table) == making(tables[0]) for table in tables[1:])


def _preview(draft: Draft, params: UnionParams, **inputs: TableSketch | None) -> TableSketch | None:
    tables = {port: table for port, table in inputs.items() if table}
    if not {"first", "second", *draft.wired} <= tables.keys():
        return None
    first, rows = tables["first"], sum(table.rows for table in tables.values())
    draft.summary = count(rows, "row")
    columns = _columns(tables)
    for port, table in tables.items():
        present = {column.name for column in table.columns}
        if lacking := [column.name for column in columns if column.name not in present]:
            draft.warn(f"The {port} input lacks {quote_all(lacking)}, which will be missing in its rows.", port=port)
    if origin := params.origin.strip():
        if any(column.name == origin for column in columns):
            raise Fault(f"There is a column {quote(origin)} already. Choose another name.", param="origin")
        columns.append(Column(name=origin, type="category", missing=0, distinct=len(tables)))
    if _made_alike(list(tables.values())):
        return replace(first, columns=columns, rows=rows)
    for port, table in tables.items():
        require_plain(table, table.blocks, port=port)
    if made := list(dict.fromkeys(name for table in tables.values() for name in table.history)):
        draft.warn(
            f"The inputs were made in different ways, so the steps before this one cannot be served: requests will "
            f"have to bring {quote_all(made)} ready made. To serve them, move them after this step."
        )
    return TableSketch(columns, rows)


@component("Union", "Data", preview=_preview, role="rows", methods="Concatenation by name, as UNION ALL BY NAME.")
def union(step: Step, params: UnionParams, first: Rows, second: Rows, third: Rows | None, fourth: Rows | None) -> Rows:
    """Puts the rows of several tables one after the other, matching columns by name. Copies are kept."""
    tables = {port: table for port, table in zip(_PORTS, (first, second, third, fourth), strict=True) if table}
    parts = list(tables.values())
    stacked = _stacked({port: (table.frame, table.columns) for port, table in tables.items()})
    result = Rows.of(stacked)
    if _made_alike([part.sketch() for part in parts]) and all(part.slots == first.slots for part in parts):
        raw = _stacked({port: (table.raw(), table.source) for port, table in tables.items()})
        hidden = [name for name in raw.frame.columns if name in first.shadow or name not in first.raw().columns]
        shadow = {name: raw.frame.get_column(name).alias("") for name in hidden}
        result = replace(first, frame=stacked.frame, columns=stacked.columns, source=raw.columns, shadow=shadow)
    step.log(f"{' + '.join(f'{part.rows:,}' for part in parts)} rows gave {result.rows:,}.")
    if origin := params.origin.strip():
        names = pl.concat([pl.repeat(port, table.rows, dtype=pl.String, eager=True) for port, table in tables.items()])
        return result.bringing(Table(pl.DataFrame({origin: names}), [describe(origin, "category", names)]))
    return result


def _stacked(tables: dict[str, tuple[pl.DataFrame, list[Column]]]) -> Table:
    frames = [frame for frame, _ in tables.values()]
    values, columns = {}, []
    for column in _columns({port: TableSketch(known, frame.height) for port, (frame, known) in tables.items()}):
        name = column.name
        parts = [frame.get_column(name).alias("") if name in frame.columns else None for frame in frames]
        present = [part for part in parts if part is not None]
        dtypes = {part.dtype for part in present if part.count()} or {present[0].dtype}
        dtype = dtypes.pop() if len(dtypes) == 1 else INPUT_DTYPES[column.type]
        values[name] = pl.concat([_as(part, dtype, frame.height) for part, frame in zip(parts, frames, strict=True)])
        counted = describe(name, column.type, values[name])
        columns.append(column.model_copy(update=counted.model_dump(include={"missing", "distinct"})))
    return Table(pl.DataFrame(values), columns)


def _as(part: pl.Series | None, dtype: pl.DataType, rows: int) -> pl.Series:
    if part is None or not part.count():
        return pl.Series(dtype=dtype).clear(rows)
    return as_text(part) if dtype == pl.String else part.cast(dtype)
