"""Connections to databases and object stores."""

import os

from modelyard import egress
from modelyard.site import environment


def _hosts() -> list[str]:
    hosts = os.environ.get("MODELYARD_CONNECTION_HOSTS", "").replace(",", " ").split()
    try:
        egress.parse_hosts(" ".join(hosts))
    except ValueError as error:
        raise environment.StartupError(f"MODELYARD_CONNECTION_HOSTS: {error}") from error
    return hosts


CONNECTION_HOSTS = _hosts()

# The seconds that a test, a listing or a preview may take.
CONNECTION_PATIENCE = 20.0
