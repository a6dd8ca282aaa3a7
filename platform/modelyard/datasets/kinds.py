"""The site's half of a kind of dataset. The DATASET_KINDS setting lists them; a table needs no more than this base."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from django.conf import settings
from django.utils.module_loading import import_string

from modelyard.core.errors import Invalid
from modelyard.datasets.models import DatasetVersion
from modelyard.datasets.reading.contract import Reading


class DatasetKind:
    noun: ClassVar[str] = "a table"
    """As in "flowers holds a table"."""

    keeps_original: ClassVar[bool] = True

    def stage(self, latest: DatasetVersion, inputs: Path) -> None:
        """Writes beside an import's source what the reader can reuse of the dataset's latest version."""

    def collect(
        self, project_id: str, outputs: Path, reading: Reading, holder: str
    ) -> Callable[[DatasetVersion], None] | None:
        """Stores under `holder` what the reader left besides the table, which is stored after this returns.

        The step that it returns runs in the transaction that adds the version, which takes over `holder`'s files.
        `outputs` was written by a process that read a user's file: follow no link out of it.
        """
        return None

    def release(self, version: DatasetVersion) -> None:
        """Called in the transaction that deletes a version, before its files are released. It may refuse."""


def kind_named(name: str) -> DatasetKind:
    if name not in settings.DATASET_KINDS:
        raise Invalid(f'There is no kind of dataset called "{name}". They are: {", ".join(settings.DATASET_KINDS)}.')
    kind: DatasetKind = import_string(settings.DATASET_KINDS[name])()
    return kind
