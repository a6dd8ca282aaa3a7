"""What a workload asks for."""

from dataclasses import dataclass
from datetime import timedelta

from modelyard.cluster.models import WHOLE


@dataclass(frozen=True)
class Needs:
    """Each field is the `Workload` field of its name."""

    millicpus: int
    memory_mb: int = 0
    gpus: int = 0
    gpu_quarters: int = WHOLE
    gpu_model: str = ""
    workers: int = 1
    priority: int = 0
    preemptible: bool = False
    time_limit: timedelta | None = None
    needs_sandbox: bool = False
    waiver: str = ""
    retries: int = 0
    pin: str = ""
    near: str = ""
    folder_id: str = ""
    min_workers: int | None = None
    hang_timeout: timedelta | None = None
