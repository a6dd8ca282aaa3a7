"""What work asks for."""

import math
from typing import TypedDict

from modelyard.client.api import Json
from modelyard.client.errors import ModelyardError
from modelyard.client.resource import Result


class HardwareOptions(TypedDict, total=False):
    """The keywords of whatever starts work. The site chooses what is left out, or None."""

    cpus: float | None
    memory_gb: float | None
    gpus: float | None
    gpu_model: str | None
    workers: int | None
    min_workers: int | None
    hang_timeout_seconds: int | None
    priority: int | None
    preemptible: bool | None
    time_limit_seconds: int | None
    retries: int | None


class Hardware(Result):
    cpus: float
    memory_gb: float
    gpus: float
    gpu_model: str
    workers: int
    priority: int
    preemptible: bool
    time_limit_seconds: int | None
    retries: int = 0
    min_workers: int | None = None
    hang_timeout_seconds: int | None = None


def to_fields(options: HardwareOptions) -> Json:
    for name, value in options.items():
        if name not in HardwareOptions.__optional_keys__:
            raise TypeError(f"There is no hardware option {name!r}. There are: {', '.join(Hardware.model_fields)}.")
        if isinstance(value, float) and not math.isfinite(value):
            raise ModelyardError(f"{name} must be a finite number, not {value}.")
    return {name: value for name, value in options.items() if value is not None}
