from typing import Annotated, Literal

from pydantic import Field

from modelyard.tables import Table
from modelyard.tables.wording import count
from modelyard_training.components._connections import ConnectionParams, connection_of
from modelyard_training.graph import quoting
from modelyard_training.graph.declare import Draft, Step, TableSketch, component
from modelyard_training.graph.params import ADVANCED, FILLED_LATER, Fault, Picker


class ReadConnectionParams(ConnectionParams):
    path: Annotated[str, FILLED_LATER] = Field(
        "",
        max_length=1024,
        title="Table or file",
        description="A table, as name or schema.name, or the key of a file in S3. Leave it empty to use a query.",
    )
    query: Annotated[str, Picker("code", language="sql"), FILLED_LATER] = Field(
        "",
        max_length=100_000,
        title="Query",
        description="One SELECT, in the database's own SQL. It may use run parameters, such as ${run_date}.",
    )
    when_empty: Annotated[Literal["fail", "stop"], ADVANCED] = Field(
        "fail",
        title="With no rows",
        description="Whether the run fails, or stops as cancelled and sends no notice, if the database gives no rows.",
    )

    @property
    def selection(self) -> tuple[str, str]:
        return self.path.strip(), self.query.strip()


def _preview(draft: Draft, params: ReadConnectionParams) -> TableSketch | None:
    connection, (path, query) = connection_of(draft, params), params.selection
    if path and query:
        raise Fault("Give either a table or a query, not both.", param="query")
    if not path and not query:
        raise Fault("Give a table, a file or a query to read.", param="path")
    if connection is None or draft.connections is None:
        return None
    if query:
        if connection.kind == "s3":
            raise Fault("S3 takes no query. Give the key of a file instead.", param="query")
        try:
            quoting.in_code(query, lambda name: 0, connection.kind)
        except Fault as fault:
            raise Fault(fault.message, param="query") from None
    draft.summary = f"{connection.name} · {path or 'query'}"
    shape = draft.connections.shape(connection.id, path, query)
    if shape is None:
        draft.warn("Its columns are not known yet, so later steps cannot offer them. Press Read columns, or run it.")
        return None
    return TableSketch(shape.columns, shape.rows)


@component(
    "Read connection", "Data", preview=_preview, methods="A read-only transaction, or a download read as an upload is"
)
def read_connection(step: Step, params: ReadConnectionParams) -> Table:
    """Reads a database's table or query, or a file in S3, afresh for each run."""
    table = step.context.load_source(step.node)
    step.log(f"read {count(table.rows, 'row')} and {count(len(table.columns), 'column')}.")
    for warning in table.warnings:
        step.log(f"warning: {warning}")
    return table
