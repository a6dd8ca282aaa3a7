"""What the components that read and write through a connection share."""

from typing import Annotated

from pydantic import Field

from modelyard.tables.wording import quote
from modelyard_training.graph.connections import ConnectionInfo
from modelyard_training.graph.declare import Draft
from modelyard_training.graph.params import Fault, Params, Picker


class ConnectionParams(Params):
    connection: Annotated[str, Picker("connection")] = Field(
        min_length=1, max_length=100, title="Connection", description="One of this project's connections."
    )


def connection_of(draft: Draft, params: ConnectionParams) -> ConnectionInfo | None:
    """None in a run's own process, which knows nothing of connections."""
    if draft.connections is None:
        return None
    if found := draft.connections.find(params.connection):
        return found
    raise Fault(f"There is no connection {quote(params.connection)} in this project. Pick another.", param="connection")
