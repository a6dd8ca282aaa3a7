"""Talking to a site through its REST API. Free of Django."""

from modelyard.client.client import Client
from modelyard.client.errors import ModelyardError, Unreachable

__all__ = ["Client", "ModelyardError", "Unreachable"]
