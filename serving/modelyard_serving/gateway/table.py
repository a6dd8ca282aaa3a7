"""The routing table that the web app publishes and the gateway follows."""

from pydantic import BaseModel

ROUTES_PATH = "/api/v1/gateway/routes"


class Target(BaseModel, frozen=True):
    """A running replica, and how to reach it through its node's relay."""

    relay: str
    attempt: str
    ticket: str


class Route(BaseModel):
    key_digests: set[str]
    targets: list[Target]
    # Why no replica is on its way. While this is empty, a request that finds none waits for one.
    down: str = ""


class RoutingTable(BaseModel):
    routes: dict[str, Route] = {}


def predict_path(endpoint: str) -> str:
    return f"/endpoints/{endpoint}/predict"
