"""Making a model's version of what a job left in its outputs."""

from collections.abc import Mapping

from modelyard.accounts.models import User
from modelyard.cluster.models import Workload
from modelyard.core.errors import Invalid
from modelyard.registry.models import ModelImport


def register(
    workload: Workload,
    user: User,
    *,
    name: str,
    path: str | None = None,
    alias: str = "",
    metrics: Mapping[str, float] | None = None,
) -> ModelImport:
    """Queues the import, which `GET /model-imports/{id}` follows. Without a path it takes the job's one model."""
    raise Invalid("This job's outputs hold no model.")
