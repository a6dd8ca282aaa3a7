from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

import polars as pl
from pydantic import Field

from modelyard.tables import Column
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.wording import count
from modelyard_training.components.data._tables import guessed, require_plain, rows_from, type_of
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params, Picker
from modelyard_training.graph.rows import Rows


class SqlParams(Params):
    query: Annotated[str, Picker("code", language="sql")] = Field(
        "SELECT * FROM t1",
        min_length=1,
        max_length=50_000,
        title="Query",
        description="One SELECT over the inputs t1 to t4. It cannot open files.",
    )


@contextmanager
def _as_faults(text: str) -> Iterator[None]:
    from modelyard_training.components.data._sql.parsing import Mistake

    try:
        yield
    except Mistake as mistake:
        raise Fault(mistake.placed_in(text), param="query") from None


def _likes(text: str, tables: Mapping[str, TableSketch]) -> dict[str, Column]:
    """The input column that each name in the result stands for, if it stands for one."""
    from modelyard_training.components.data._sql.queries import query_of

    query = query_of(text)
    read = [table for port, table in tables.items() if port in query.reads]
    known = {column.name: column for table in reversed(read) for column in table.columns}
    sources = dict(zip(known, known, strict=True)) | query.sources()
    return {name: known[source] for name, source in sources.items() if source in known}


def _schema(text: str, tables: Mapping[str, TableSketch]) -> pl.Schema | None:
    """An id may be stored as an integer or as text. If that decides whether the query works, only a run can tell."""
    from modelyard_training.components.data._sql.queries import result_schema

    mistakes = []
    for id_dtype in (pl.Int64(), pl.String()):
        dtypes = INPUT_DTYPES | {"integer": pl.Int64(), "id": id_dtype}
        schemas = tuple(
            (port, tuple((c.name, dtypes[c.type]) for c in table.columns)) for port, table in tables.items()
        )
        result = result_schema(text, schemas)
        if isinstance(result, pl.Schema):
            return result
        mistakes.append(result.placed_in(text))
    if mistakes[0] == mistakes[1]:
        raise Fault(mistakes[0], param="query")
    return None


def _preview(draft: Draft, params: SqlParams, **inputs: TableSketch | None) -> TableSketch | None:
    from modelyard_training.components.data._sql.queries import query_of

    with _as_faults(params.query):
        reads = sorted(query_of(params.query).reads)
    if lacking := [port for port in reads if port != "t1" and port not in draft.wired and inputs[port] is None]:
        raise Fault(f"The query reads {lacking[0]}, but nothing is wired to that input.", port=lacking[0])
    tables = {port: table for port in reads if (table := inputs[port])}
    for port, table in tables.items():
        require_plain(table, table.blocks, port=port)
    if len(tables) < len(reads) or (schema := _schema(params.query, tables)) is None:
        return None
    likes, rows = _likes(params.query, tables), max(sum(table.rows for table in tables.values()), 1)
    columns = []
    for name, dtype in schema.items():
        like = likes.get(name)
        type = type_of(name, dtype, like.type if like else None)
        columns.append(
            like.model_copy(update={"name": name}) if like and like.type == type else guessed(name, type, rows)
        )
    draft.summary = count(len(columns), "column")
    return TableSketch(columns, rows)


@component(
    "SQL",
    "Data",
    preview=_preview,
    role="opaque",
    methods="Polars' SQL engine, after sqlglot has checked each relation, construct and function against a list.",
)
def sql(step: Step, params: SqlParams, t1: Rows, t2: Rows | None, t3: Rows | None, t4: Rows | None) -> Rows:
    """Runs a query over up to four tables, with joins, groups, windows and subqueries."""
    from modelyard_training.components.data._sql.queries import FAILURES, INPUTS, query_of

    tables = {port: table for port, table in zip(INPUTS, (t1, t2, t3, t4), strict=True) if table}
    with _as_faults(params.query):
        query = query_of(params.query)
        try:
            frame = query.run({port: table.frame.lazy() for port, table in tables.items() if port in query.reads})
        except FAILURES as error:
            raise query.explained(error) from error
    step.log(f"gave {count(frame.height, 'row')} and {count(frame.width, 'column')}.")
    return rows_from(step, frame, _likes(params.query, {port: table.sketch() for port, table in tables.items()}))
