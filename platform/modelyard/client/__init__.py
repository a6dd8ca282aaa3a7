"""Talking to a site through its REST API. Free of Django."""

from typing import TYPE_CHECKING

from modelyard.client.errors import ModelyardError, Unreachable

if TYPE_CHECKING:
    from modelyard.client.client import Client

__all__ = ["Client", "ModelyardError", "Unreachable"]


def __getattr__(name: str) -> object:
    """The tracker uses this package's errors and logins in environments that lack the libraries of the rest."""
    if name != "Client":
        raise AttributeError(f"module 'modelyard.client' has no attribute {name!r}")
    from modelyard.client.client import Client

    return Client
