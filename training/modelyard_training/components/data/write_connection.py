from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from modelyard.connections.drivers.base import FILE_TYPES
from modelyard.connections.drivers.hosts import Failure
from modelyard.connections.drivers.sql import parts_of
from modelyard.tables.wording import count, quote
from modelyard_training.components._connections import ConnectionParams, connection_of
from modelyard_training.components._outgoing import require_plain
from modelyard_training.graph.connections import ConnectionInfo
from modelyard_training.graph.declare import Draft, Step, component
from modelyard_training.graph.params import ColumnNames, Fault, When
from modelyard_training.graph.results import TableResult
from modelyard_training.graph.rows import Rows, TableSketch


class WriteConnectionParams(ConnectionParams):
    destination: str = Field(
        min_length=1,
        max_length=1024,
        title="Destination",
        description="A table, as name or schema.name, which is made if it is missing; or the key of a file in S3.",
    )
    mode: Literal["append", "replace", "upsert"] = Field(
        "append",
        title="Mode",
        description="Append adds the rows. Replace deletes the old ones first. Upsert updates those whose keys match.",
    )
    keys: Annotated[ColumnNames, When(mode=["upsert"])] = Field(
        [], max_length=16, title="Keys", description="The columns that say which rows are the same."
    )
    columns: ColumnNames = Field([], title="Columns", description="The columns to write. Leave it empty for all.")

    @property
    def used_keys(self) -> list[str]:
        return list(dict.fromkeys(self.keys)) if self.mode == "upsert" else []


def _preview(draft: Draft, params: WriteConnectionParams, table: TableSketch | None) -> None:
    if connection := connection_of(draft, params):
        _check_destination(connection, params)
        draft.summary = f"→ {connection.name} · {params.destination}"
    if params.mode == "upsert" and not params.keys:
        raise Fault("An upsert needs keys: the columns that say which rows are the same.", param="keys")
    if left_out := [key for key in params.used_keys if params.columns and key not in params.columns]:
        raise Fault(f"The key {quote(left_out[0])} must be among the columns that are written.", param="columns")
    require_plain(table, params.columns)


def _check_destination(connection: ConnectionInfo, params: WriteConnectionParams) -> None:
    if not connection.writable:
        raise Fault(f"{quote(connection.name)} is for reading only. Edit it to allow writing.", param="connection")
    if connection.kind != "s3":
        try:
            parts_of(params.destination)
        except Failure as failure:
            raise Fault(str(failure), param="destination") from None
    elif params.mode != "replace":
        raise Fault("A file in S3 can only be replaced whole. Choose replace.", param="mode")
    elif not params.destination.lower().endswith(FILE_TYPES):
        raise Fault(f"The file's name must end in one of {', '.join(FILE_TYPES)}.", param="destination")


@component("Write connection", "Data", preview=_preview, methods="One transaction, or one atomic upload")
def write_connection(step: Step, params: WriteConnectionParams, table: Rows) -> None:
    """Writes the table to a database or to S3, once, after every other step of the run has succeeded."""
    file = step.output_file("parquet")
    pl.DataFrame({name: table.values(name) for name in params.columns or table.frame.columns}).write_parquet(file)
    if not table.rows and params.mode == "replace":
        step.warn(f"The table has no rows, so {quote(params.destination)} is left empty.")
    step.results.tables.append(TableResult(node=step.node, file=file.name))
    step.log(f"{count(table.rows, 'row')} will be written when every step has succeeded.")
