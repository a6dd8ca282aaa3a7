"""What depends on a version. The DATASET_USES setting lists a function for each app that can."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from modelyard.datasets.models import DatasetVersion


@dataclass(frozen=True)
class Use:
    """`kind` is `run`, `job`, `sweep`, `model` or `batch`. `number` is a model's version."""

    kind: str
    id: str
    name: str
    user: str
    created_at: datetime
    number: int | None = None
    state: str = ""

    def __str__(self) -> str:
        return (
            f'{self.kind} "{self.name}"'
            + (f" v{self.number}" if self.number else "")
            + (self.user and f" ({self.user})")
        )


def uses_of(versions: QuerySet[DatasetVersion]) -> list[Use]:
    """Models first, and the newest first among each kind."""
    return [use for name in settings.DATASET_USES for use in import_string(name)(versions)]
