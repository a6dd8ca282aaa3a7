import ast
from functools import lru_cache
from typing import Annotated

import polars as pl
from pydantic import Field

from modelyard.bundle.keys import as_text
from modelyard.tables import Column
from modelyard.tables.convert import INPUT_DTYPES
from modelyard.tables.schema import CellType
from modelyard.tables.wording import count, quote, quote_all, suggest
from modelyard_training.components.data._names import NewName
from modelyard_training.components.data._scripts import run_script
from modelyard_training.components.data._tables import guessed, require_plain, rows_from, type_of
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import Fault, Params, Picker
from modelyard_training.graph.rows import Rows

_PORTS = ("t1", "t2", "t3", "t4")
_EXAMPLE = """import polars as pl


def main(t1: pl.DataFrame) -> pl.DataFrame:
    return t1
"""


class DeclaredColumn(Params):
    name: NewName = Field(title="Name", description="A column that the script gives.")
    type: CellType = Field("number", title="Type", description="Its type.")


class ScriptParams(Params):
    code: Annotated[str, Picker("code", language="python")] = Field(
        _EXAMPLE,
        min_length=1,
        max_length=50_000,
        title="Code",
        description="main gets a Polars DataFrame for each wired input, in their order, and returns one.",
    )
    keeps_columns: bool = Field(
        False, title="Keeps the columns of t1", description="Tells the steps that follow, before anything has run."
    )
    columns: list[DeclaredColumn] = Field(
        [], title="Columns it gives", description="Optional, and for the same purpose. The run checks them."
    )

    def promised(self, first: TableSketch) -> list[Column]:
        declared = [guessed(column.name, column.type, first.rows) for column in self.columns]
        kept = first.columns if self.keeps_columns else []
        return list({column.name: column for column in (*kept, *declared)}.values())


@lru_cache(maxsize=256)
def _signature(code: str) -> range | str:
    """How many tables `main` takes, or what is wrong. The code is only parsed."""
    try:
        module = ast.parse(code)
    except SyntaxError as error:
        return f"Line {error.lineno or 1} ({(error.text or '').strip()[:80]}): {error.msg}."
    except (ValueError, RecursionError, MemoryError):
        return "This is not Python that can be read: it is nested too deeply, or holds a character that is not text."
    mains = [node.args for node in module.body if isinstance(node, ast.FunctionDef) and node.name == "main"]
    if not mains:
        return "The script needs a function main(t1), which returns a table."
    named = len(mains[-1].posonlyargs) + len(mains[-1].args)
    return range(named - len(mains[-1].defaults), (len(_PORTS) if mains[-1].vararg else named) + 1)


def _preview(draft: Draft, params: ScriptParams, **inputs: TableSketch | None) -> TableSketch | None:
    draft.summary = count(len(params.code.strip().splitlines()), "line")
    wired = [port for port in _PORTS if port == "t1" or port in draft.wired or inputs[port]]
    if isinstance(takes := _signature(params.code), str):
        raise Fault(takes, param="code")
    if len(wired) not in takes:
        message = f"With {count(len(wired), 'input')} wired, the function must be main({', '.join(wired)})."
        raise Fault(message, param="code")
    for port, table in inputs.items():
        if table:
            require_plain(table, table.blocks, port=port)
    first = inputs["t1"]
    columns = params.promised(first) if first else None
    return TableSketch(columns, first.rows) if first and columns else None


@component(
    "Python script",
    "Data",
    preview=_preview,
    role="opaque",
    methods="A process of its own inside the run's sandbox, confined by Landlock. Tables travel as Parquet.",
)
def script(step: Step, params: ScriptParams, t1: Rows, t2: Rows | None, t3: Rows | None, t4: Rows | None) -> Rows:
    """Runs your Python on up to four tables. It has no network and no files but its own, and what it prints is
    logged.
    """
    tables = {port: table for port, table in zip(_PORTS, (t1, t2, t3, t4), strict=True) if table}
    frame = run_script(params.code, {port: table.frame for port, table in tables.items()}, step.log)
    promised = params.promised(t1.sketch())
    values = frame.to_dict()
    values |= {column.name: _as_promised(values, column) for column in promised}
    step.log(f"gave {count(frame.height, 'row')} and {count(frame.width, 'column')}.")
    names = {column.name for column in promised}
    if promised and (others := [name for name in values if name not in names]):
        step.warn(f"The script also gave {quote_all(others)}. Declare a column for the later steps' forms to offer it.")
    likes = {column.name: column for table in reversed(tables.values()) for column in table.columns}
    return rows_from(step, pl.DataFrame(values), likes | {column.name: column for column in promised})


def _as_promised(values: dict[str, pl.Series], column: Column) -> pl.Series:
    if column.name not in values:
        hint = suggest(column.name, values) or f" It has {quote_all(list(values))}."
        raise Fault(f"The script's result lacks the declared column {quote(column.name)}.{hint}", param="columns")
    series = values[column.name].alias("")
    type = type_of(column.name, series.dtype, column.type)
    if type == column.type:
        return series
    if column.type in ("category", "text", "id"):
        return as_text(series)
    if not series.count() or (type, column.type) in (("integer", "number"), ("date", "datetime")):
        return series.cast(pl.Int64 if column.type == "integer" else INPUT_DTYPES[column.type])
    raise Fault(
        f"The script gave {quote(column.name)} the type {type}, where {column.type} is declared. Change either.",
        param="columns",
    )
