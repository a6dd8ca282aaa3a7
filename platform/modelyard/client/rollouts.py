"""What the SDK says of an endpoint's settings, replicas, keys and history."""

from datetime import datetime
from typing import Literal, TypedDict

from pydantic import Field

from modelyard.client.resource import Result


class Settings(TypedDict, total=False):
    """What is left out, or None, stays as it is."""

    min_replicas: int | None
    max_replicas: int | None
    target_concurrency: float | None
    scale_down_seconds: int | None
    idle_seconds: int | None
    cpus: float | None
    memory_gb: float | None
    gpus: float | None
    gpu_model: str | None
    timeout_seconds: float | None
    max_queue: int | None
    max_body_bytes: int | None
    capture_percent: float | None
    auto_rollback: bool | None
    rollback_error_percent: float | None


class Candidate(Result):
    version: int
    trial: Literal["canary", "shadow"]
    percent: float


class Replica(Result):
    id: str
    """Its workload's, by which `client.jobs` reads its log."""
    version: int
    state: str
    reason: str


class VersionRecord(Result):
    """A version's requests since its rollout began."""

    version: int
    answered: int
    failed: int
    last_error: str


class Event(Result):
    at: datetime
    kind: str
    text: str
    user: str | None
    """None for what the endpoint did by itself."""


class Key(Result):
    id: str
    name: str
    hint: str
    rate_limit: float | None
    created_at: datetime


class NewKey(Result):
    key: Key
    secret: str = Field(repr=False)
    """It is given this once."""
