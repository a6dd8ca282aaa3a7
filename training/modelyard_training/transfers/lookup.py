"""The connections that a project's graphs may name, and what is remembered of their columns."""

import hashlib
import json

from django.utils import timezone

from modelyard.connections.models import Connection
from modelyard.core.errors import Conflict
from modelyard.tables.wording import quote
from modelyard_training.graph.connections import ConnectionInfo, SourceShape
from modelyard_training.transfers.models import KnownShape

_SHAPES_KEPT = 500


def find_connection(project_id: str, name_or_id: str) -> Connection | None:
    """Searches one project only, so that a graph cannot use another's credentials."""
    connections = Connection.objects.filter(project=project_id)
    return connections.filter(pk=name_or_id).first() or connections.filter(name=name_or_id).first()


def require_connection(project_id: str, name_or_id: str) -> Connection:
    if connection := find_connection(project_id, name_or_id):
        return connection
    raise Conflict(f"This project has no connection {quote(name_or_id)}. It may have been deleted.")


class ConnectionsIn:
    """Without `shapes`, no columns are known: a run is judged by the rows that it reads, not by an earlier look."""

    def __init__(self, project_id: str, *, shapes: bool = True) -> None:
        self._project_id, self._shapes = project_id, shapes

    def find(self, name_or_id: str, /) -> ConnectionInfo | None:
        found = find_connection(self._project_id, name_or_id)
        if found is None:
            return None
        return ConnectionInfo(id=found.pk, name=found.name, kind=found.target.kind, writable=found.writable)

    def shape(self, connection_id: str, path: str, query: str, /) -> SourceShape | None:
        rows = KnownShape.objects.filter(connection=connection_id, selection=_digest(path, query))
        known = rows.first() if self._shapes else None
        return SourceShape.model_validate(known.shape) if known else None


def remember(connection: Connection, path: str, query: str, shape: SourceShape) -> None:
    new = KnownShape(
        connection=connection, selection=_digest(path, query), shape=shape.model_dump(), read_at=timezone.now()
    )
    KnownShape.objects.bulk_create(
        [new], update_conflicts=True, unique_fields=["connection", "selection"], update_fields=["shape", "read_at"]
    )
    newest_first = KnownShape.objects.filter(connection=connection).order_by("-read_at")
    KnownShape.objects.filter(pk__in=list(newest_first.values_list("pk", flat=True)[_SHAPES_KEPT:])).delete()


def _digest(path: str, query: str) -> str:
    return hashlib.sha256(json.dumps([path, query]).encode()).hexdigest()
