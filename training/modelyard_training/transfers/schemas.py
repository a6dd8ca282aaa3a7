from typing import Literal, Self

from ninja import Schema
from pydantic import Field

from modelyard.cluster.models import ACTIVE
from modelyard.connections.models import WriteBack
from modelyard.core.schemas import Input
from modelyard_training.graph import Graph
from modelyard_training.graph.format import Id
from modelyard_training.transfers.models import SavedVersion, SourceRead


class SourceNodeIn(Input):
    graph: Graph
    node: Id


class TransferOut(Schema):
    node: str
    action: Literal["read", "append", "replace", "upsert", "save"]
    place: str = Field(description="The connection's name, or the dataset's.")
    selection: str = Field(description="The table, file or query, with the parameters' values.")
    rows: int
    state: Literal["done", "writing", "unchanged", "unknown"] = Field(
        description="`unknown` if the run ended during a commit whose outcome the server could not tell."
    )
    dataset_id: str | None
    version: int | None

    @classmethod
    def of_read(cls, read: SourceRead) -> Self:
        return cls._of(read.node, "read", read.connection_name, read.rows, selection=read.selection)

    @classmethod
    def of_write(cls, write: WriteBack) -> Self:
        unwritten = "writing" if write.workload.state in ACTIVE else "unknown" if write.receipt else "unchanged"
        place, state = write.connection.name if write.connection else "", "done" if write.written else unwritten
        return cls._of(write.node, write.mode, place, write.rows, selection=write.destination, state=state)

    @classmethod
    def of_version(cls, saved: SavedVersion) -> Self:
        version, dataset = saved.version, saved.version.dataset
        return cls._of(saved.node, "save", dataset.name, version.rows, dataset_id=dataset.pk, version=version.number)

    @classmethod
    def _of(cls, node: str, action: str, place: str, rows: int, **more: object) -> Self:
        usual = {"selection": "", "state": "done", "dataset_id": None, "version": None}
        return cls.model_validate({"node": node, "action": action, "place": place, "rows": rows, **usual, **more})
