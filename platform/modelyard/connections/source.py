"""A connection as the source of an import. The node fetches, and the import's own process reads what arrived."""

from pathlib import Path

from modelyard.connections.models import Connection
from modelyard.connections.services import fetching
from modelyard.core.errors import Conflict
from modelyard.datasets.models import Import
from modelyard.datasets.reading.contract import Job, Progress
from modelyard.datasets.sources import Source


class ConnectionSource(Source):
    def stage(self, task: Import, destination: Path, job: Job, progress: Progress) -> None:
        connection = Connection.objects.filter(project=task.project_id, pk=task.params["connection_id"]).first()
        if connection is None:
            raise Conflict("The connection was deleted before the import began.")
        fetching.fetch(connection, task.params["path"], task.params["query"], destination, job, progress)
