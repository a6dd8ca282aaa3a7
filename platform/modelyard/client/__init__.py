"""Talking to a site through its REST API. Free of Django."""

import importlib
from typing import TYPE_CHECKING

from modelyard.client.errors import ModelyardError, Unreachable

if TYPE_CHECKING:
    from modelyard.client.client import Client
    from modelyard.client.job_options import Mount
    from modelyard.client.snapshots import Repository

__all__ = ["Client", "ModelyardError", "Mount", "Repository", "Unreachable"]

_MODULES = {"Client": "client", "Mount": "job_options", "Repository": "snapshots"}


def __getattr__(name: str) -> object:
    """The tracker uses this package's errors and logins in environments that lack the libraries of the rest."""
    if name not in _MODULES:
        raise AttributeError(f"module 'modelyard.client' has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
