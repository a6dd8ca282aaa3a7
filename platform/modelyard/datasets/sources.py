"""Where an import's data comes from. The IMPORT_SOURCES setting lists them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings
from django.utils.module_loading import import_string

from modelyard.datasets.models import Import
from modelyard.datasets.reading.contract import Job, Progress
from modelyard.storage import files


class Source(ABC):
    @abstractmethod
    def stage(self, task: Import, destination: Path, job: Job, progress: Progress) -> None:
        """Writes a file or a folder at `destination`. It runs in a node's agent, with the network and the database.

        It may change `job`, to name the file or a reader of its own. Call `progress` often: it is cheap, and raises
        once the import is cancelled. A `Refusal` fails the import with its message. After a restart it runs again.
        """


class StoredFile(Source):
    """An upload, or the original of a version."""

    def stage(self, task: Import, destination: Path, job: Job, progress: Progress) -> None:
        def keys() -> Iterator[str]:
            for done, key in enumerate(task.parts):
                progress(done / len(task.parts), "Fetching the file")
                yield key

        files.fetch_joined(keys(), destination)


def source_named(name: str) -> Source:
    source: Source = import_string(settings.IMPORT_SOURCES[name])()
    return source
