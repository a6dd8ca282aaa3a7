"""An endpoint's settings, in the units that people use."""

from typing import Any, Self

from ninja import Schema
from pydantic import Field, ValidationError

from modelyard.cluster.schemas.hardware import MAX_GPUS, HardwareIn, gpu_amount
from modelyard.core.errors import Invalid
from modelyard.core.schemas import Input
from modelyard_serving.endpoints.control.reading import hardware_of
from modelyard_serving.endpoints.control.traffic import LONGEST_MEMORY
from modelyard_serving.endpoints.models import Endpoint
from modelyard_serving.gateway.table import MAX_BODY_BYTES

MOST_REPLICAS = 100
_HARDWARE = {"cpus", "memory_gb", "gpus", "gpu_model"}


class EndpointSettings(Schema):
    min_replicas: int
    max_replicas: int
    target_concurrency: float
    scale_down_seconds: int
    idle_seconds: int
    cpus: float
    memory_gb: float
    gpus: int | float
    gpu_model: str
    timeout_seconds: float
    max_queue: int
    max_body_bytes: int
    capture_percent: float
    auto_rollback: bool
    rollback_error_percent: float

    @classmethod
    def of(cls, endpoint: Endpoint) -> Self:
        return cls(
            **{name: getattr(endpoint, name) for name in cls.model_fields.keys() - {"cpus", "memory_gb", "gpus"}},
            cpus=endpoint.millicpus / 1000,
            memory_gb=endpoint.memory_mb / 1024,
            gpus=gpu_amount(endpoint.gpus * endpoint.gpu_quarters),
        )


class EndpointSettingsIn(Input):
    """What is left out stays as it is."""

    min_replicas: int | None = Field(None, ge=0, le=MOST_REPLICAS, description="With 0 it sleeps while it is idle.")
    max_replicas: int | None = Field(None, ge=1, le=MOST_REPLICAS)
    target_concurrency: float | None = Field(
        None, ge=0.1, le=10_000, description="The requests that each replica should hold at once."
    )
    scale_down_seconds: int | None = Field(
        None, ge=1, le=LONGEST_MEMORY.seconds, description="How long the load must stay lower before a replica goes."
    )
    idle_seconds: int | None = Field(None, ge=1, le=7 * 86400, description="Without a request, before it sleeps.")
    cpus: float | None = Field(None, ge=0.01, le=4096, description="For each replica, as are the next three.")
    memory_gb: float | None = Field(None, ge=0, le=65536, description="0 reserves none and sets no limit.")
    gpus: float | None = Field(None, ge=0, le=MAX_GPUS, description="0, 0.25, 0.5 or 1.")
    gpu_model: str | None = Field(None, max_length=100, description="Any, if empty.")
    timeout_seconds: float | None = Field(None, ge=0.01, le=100, description="For a replica's answer.")
    max_queue: int | None = Field(None, ge=1, le=100_000, description="Requests held at once. More get a 429.")
    max_body_bytes: int | None = Field(None, ge=1024, le=MAX_BODY_BYTES, description="Also after decompression.")
    capture_percent: float | None = Field(None, ge=0, le=100, description="Of requests, kept with their replies.")
    auto_rollback: bool | None = None
    rollback_error_percent: float | None = Field(
        None, ge=0, lt=100, description="By how many points a new version's error rate may pass the old one's."
    )

    def changes_to(self, endpoint: Endpoint) -> dict[str, Any]:
        """The settings that would differ. A bound that is not named makes way for the other."""
        before, asked = EndpointSettings.of(endpoint).model_dump(), self.model_dump(exclude_none=True)
        least = asked.setdefault("min_replicas", min(endpoint.min_replicas, self.max_replicas or MOST_REPLICAS))
        most = asked.setdefault("max_replicas", max(endpoint.max_replicas, least))
        if least > most:
            raise Invalid(f"The minimum of {least} replicas is above the maximum of {most}.")
        if self.gpus == 0:
            asked.setdefault("gpu_model", "")
        return {name: value for name, value in asked.items() if value != before[name]}


def to_fields(endpoint: Endpoint, changes: dict[str, Any]) -> dict[str, Any]:
    """The `Endpoint` fields that hold these settings."""
    settings = EndpointSettings.of(endpoint).model_dump() | changes
    if settings["gpus"] not in (0, 0.25, 0.5, 1):
        raise Invalid(f"A replica uses 0, 0.25, 0.5 or 1 GPU, not {settings['gpus']:g}. For more, add replicas.")
    try:
        needs = HardwareIn(**{name: settings[name] for name in _HARDWARE}).to_needs()
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise Invalid(f"This hardware cannot be asked for: {cause}.") from error
    return {name: value for name, value in changes.items() if name not in _HARDWARE} | hardware_of(needs)._asdict()
