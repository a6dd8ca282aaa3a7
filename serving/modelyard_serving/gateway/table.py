"""The routing table that the web app publishes and the gateway follows."""

from pydantic import BaseModel

ROUTES_PATH = "/api/v1/gateway/routes"
MAX_BODY_BYTES = 32 * 2**20
# In place of a relay's address, it marks the path of a replica's own socket.
SOCKET_PREFIX = "unix:"


class Target(BaseModel, frozen=True):
    """A running replica, and how to reach it through its node's relay."""

    relay: str
    attempt: str
    ticket: str
    # Of the model. A table that the first release saved has none.
    version: int = 0


class Limits(BaseModel, frozen=True):
    timeout_seconds: float = 100.0
    """For a replica's answer."""
    queue: int = 1024
    """How many requests may be held at once, whether they wait or are being answered."""
    body_bytes: int = MAX_BODY_BYTES
    """Both as sent and after decompression."""


class Candidate(BaseModel, frozen=True):
    """A version on trial beside the route's own.

    A canary gets `percent` of the requests, and the route's own version answers any that it fails. A shadow gets a copy
    of `percent` of them, and its answers are dropped.
    """

    version: int
    percent: float
    shadow: bool = False


class Route(BaseModel):
    id: str = ""
    """The endpoint's, by which reports name it."""
    key_digests: set[str]
    key_rates: dict[str, float] = {}
    """Requests a second, by digest, for the keys that have a limit."""
    version: int = 0
    """The one that answers. While it has no target, any target that is not the candidate's does."""
    candidate: Candidate | None = None
    labels: dict[str, int] = {}
    """Names by which a caller may ask for a version, such as the model's aliases."""
    targets: list[Target]
    down: str = ""
    """Why no replica is on its way. While this is empty, a request that finds none waits for one."""
    asleep: bool = False
    """It has scaled to zero, and a request wakes it."""
    limits: Limits = Limits()
    capture_percent: float = 0.0


class RoutingTable(BaseModel):
    routes: dict[str, Route] = {}


def predict_path(endpoint: str) -> str:
    return f"/endpoints/{endpoint}/predict"
