"""What the gateway tells the web app: the demand, which steers replicas and rollouts, and measurements for people."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

DEMAND_PATH = "/api/v1/gateway/demand"
MEASUREMENTS_PATH = "/api/v1/gateway/measurements"

# Upper bounds in seconds, four to each doubling from 0.1 ms. One more bucket holds what is slower still.
LATENCY_BOUNDS = tuple(1e-4 * 2 ** (step / 4) for step in range(84))
MAX_CAPTURED_BYTES = 64 * 2**10


class VersionDemand(BaseModel):
    version: int
    concurrency: float
    """How many requests were held on average, waiting or being answered."""
    answered: int
    """Requests that it got, those that it failed included. A refusal that is the caller's fault is left out."""
    failed: int
    """It gave a 5xx, took too long, or, as a candidate, refused what the route's own version answered."""
    last_error: str = ""


class EndpointDemand(BaseModel):
    endpoint_id: str
    waiting: int
    """Requests that are waiting now for a replica to start."""
    versions: list[VersionDemand]


class Demand(BaseModel):
    """Sent every second, and at once when a request finds no replica. One that cannot be delivered is dropped."""

    seconds: float
    """Since the one before, whether or not that arrived."""
    attempts: list[str]
    """Every target in the gateway's table, so that no replica is retired before its successor is known."""
    endpoints: list[EndpointDemand]
    """Only those that were called, or that held a request, in these seconds."""


class VersionMeasurement(BaseModel):
    endpoint_id: str
    version: int
    """A request that was refused before it had a version counts for the route's own."""
    shadow: bool
    statuses: dict[int, int] = {}
    """Requests by HTTP status. A canary's failure counts for it, though the caller got another version's answer."""
    latencies: dict[int, int] = {}
    """Requests that reached a replica, by their place in `LATENCY_BOUNDS`."""
    latency_seconds: float = 0
    replica_stats: list[str] = []
    """The JSON of a `ReplicaStats` from each replica that was asked."""


class CapturedCall(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """Each body is cut at `MAX_CAPTURED_BYTES`, and its whole size stands beside it."""

    endpoint_id: str
    version: int
    at: datetime
    protocol: Literal["plain", "v2", "grpc", "tensorflow"]
    status: int
    seconds: float
    request: bytes
    request_size: int
    reply: bytes
    reply_size: int


class Measurements(BaseModel):
    """Sent every few seconds while there is traffic, and kept for a while if the web app is away."""

    id: str
    """The same in a repeat of a delivery whose answer was lost."""
    at: datetime
    versions: list[VersionMeasurement]
    captures: list[CapturedCall]
